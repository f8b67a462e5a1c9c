"""Options that several commands share. Their values are checked by the API, so that both give the same message."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import fields
from typing import Any

from g21dash.parameters import parse_priors
from g21dash.physics.forward import CASES, CHANNELS, ForwardModel
from g21dash.spectrum import ReadOptions, Spectrum

DEFAULT_CASE = "1d"


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_overwrite(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("--overwrite", action="store_true", help=f"replace {what}")


def add_case(parser: ArgumentParser, priors: bool = True, recorded: bool = True) -> None:
    cases = "; ".join(f"{case}: {text}" for case, text in CASES.items())
    default = f"as the file records, or {DEFAULT_CASE}" if recorded else DEFAULT_CASE
    parser.add_argument("--case", type=str.lower, help=f"{cases} (default: {default})")
    parser.add_argument("--conserve-brightness", action=BooleanOptionalAction, help="let refraction add no brightness")
    if priors:
        text = "replace a prior range, or fix a parameter with NAME=fixed; repeatable"
        parser.add_argument("--prior", action="append", default=[], metavar="NAME=LOW:HIGH", help=text)


def add_band(parser: ArgumentParser, text: str) -> None:
    parser.add_argument("--band", nargs=2, metavar=("LOW", "HIGH"), help=text)


def add_channels(parser: ArgumentParser) -> None:
    add_band(parser, "the lowest and highest channel in MHz (default: the case's)")
    parser.add_argument("--channels", help=f"how many (default: {CHANNELS})")


def model_options(args: Namespace) -> dict[str, Any]:
    return {
        "priors": parse_priors(",".join(vars(args).get("prior", []))),
        "conserve_brightness": bool(args.conserve_brightness),
    }


def model(args: Namespace) -> ForwardModel:
    channels = args.channels or CHANNELS
    return ForwardModel.case(args.case or DEFAULT_CASE, band=args.band, channels=channels, **model_options(args))


def recorded(spectrum: Spectrum) -> tuple[str | None, bool]:
    """The case that an export records, if any, and whether its refraction conserved brightness."""
    settings = spectrum.settings.get("model")
    if not isinstance(settings, dict) or settings.get("name") not in list(CASES):
        return None, False
    return settings["name"], settings.get("conserve_brightness") is True


def with_recorded(args: Namespace, spectrum: Spectrum) -> tuple[Namespace, list[str]]:
    """The options, with what an export records in place of those not given, and notes on what was taken."""
    case, conserves = recorded(spectrum)
    filled, notes = Namespace(**vars(args)), []
    if case and args.case is None:
        filled.case = case
        notes.append(f"Took case {case} from the file; --case chooses another.")
    if conserves and args.conserve_brightness is None:
        filled.conserve_brightness = True
        notes.append("Took --conserve-brightness from the file; --no-conserve-brightness turns it off.")
    return filled, notes


def add_reading(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading the file, where it does not settle these itself")
    for option in fields(ReadOptions):
        choices = option.metadata["choices"]
        metavar = "|".join(choices) if choices else "COLUMN"
        group.add_argument(f"--{option.name.replace('_', '-')}", metavar=metavar, help=option.metadata["help"])


def add_file(parser: ArgumentParser) -> None:
    parser.add_argument("file", help="a spectrum: text, .npy or .npz")
    add_band(parser, "use only the channels in this range of MHz")
    add_reading(parser)
    add_json(parser)


def read(path: str, args: Namespace) -> Spectrum:
    spectrum = Spectrum.read(path, **{option.name: getattr(args, option.name) for option in fields(ReadOptions)})
    return spectrum.band(*args.band) if args.band else spectrum
