"""Options that several commands share. Their values are checked by the API, so that both give the same message."""

import re
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

import joblib

from g21dash import checks
from g21dash.cli.reading import add_reading as add_reading
from g21dash.cli.reading import read as read
from g21dash.parameters import HOURS, parse_priors
from g21dash.physics import parts, sites
from g21dash.physics.cases import CASES, DEFAULT_CASE
from g21dash.physics.forward import CHANNELS, ForwardModel
from g21dash.records import recorded_setup
from g21dash.spectrum import Spectrum

_PARTS = ("signal", "foreground", "ionosphere", "instrument", "cmb", "conserve_brightness", "sky_map", "beam")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_overwrite(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("--overwrite", action="store_true", help=f"replace {what}")


def add_model(parser: ArgumentParser, priors: bool = True, recorded: bool = True) -> None:
    group = parser.add_argument_group("the model: one of the paper's cases, with any of its parts replaced")
    cases = "; ".join(f"{name}: {case.title}" for name, case in CASES.items())
    default = f"as the file records, or {DEFAULT_CASE}" if recorded else DEFAULT_CASE
    group.add_argument("--case", type=str.lower, help=f"{cases} (default: {default})")
    add_signal(group)
    group.add_argument("--foreground", type=str.lower, help=", ".join(parts.FOREGROUNDS))
    group.add_argument("--ionosphere", type=str.lower, help=", ".join(parts.IONOSPHERES))
    group.add_argument(
        "--instrument", type=str.lower, action="append", help=f"{', '.join(parts.INSTRUMENT)}; repeatable"
    )
    text = "the CMB's 2.725 K (default: none in the paper's cases, and there once a part is replaced)"
    group.add_argument("--cmb", action=BooleanOptionalAction, help=text)
    group.add_argument("--conserve-brightness", action=BooleanOptionalAction, help="let refraction add no brightness")
    if priors:
        add_priors(group)
    group = parser.add_argument_group("a telescope: the Galaxy through a beam")
    group.add_argument(
        "--site", type=str.lower, metavar="|".join(sites.SITES), help="its latitude, band and ionosphere"
    )
    group.add_argument("--lst", help="the sidereal time there, in hours (default: as a file states, or 2.5)")
    group.add_argument("--season", type=str.lower, metavar="|".join(sites.SEASONS), help="(default: december)")
    group.add_argument(
        "--activity", type=str.lower, metavar="|".join(sites.ACTIVITY), help="of the Sun (default: quiet)"
    )
    add_own_telescope(group)


def add_own_telescope(parser: Any) -> None:
    parser.add_argument("--sky-map", metavar="FILE.npz", help="your own map, in place of our Galaxy")
    parser.add_argument("--beam", metavar="FILE.npz", help="your own beam, in place of the dipole")


def add_signal(parser: Any, default: str | None = None) -> None:
    text = f"{', '.join(parts.SIGNALS)}, a file of the signal alone, or a Python function as MODULE:NAME"
    parser.add_argument("--signal", default=default, help=f"{text} (default: {default})" if default else text)


def add_priors(parser: Any) -> None:
    text = "replace a prior range, or fix a parameter with NAME=VALUE or NAME=fixed; repeatable"
    parser.add_argument("--prior", action="append", default=[], metavar="NAME=LOW:HIGH", help=text)


def add_values(parser: ArgumentParser) -> None:
    names = ", ".join(f"{p.label} {p.fiducial:.6g}" for p in parts.declared().values() if p is not HOURS)
    text = f"repeatable. Defaults: {names}. D_share may be day or night"
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help=text.replace("%", "%%"))


def add_band(parser: ArgumentParser, text: str) -> None:
    parser.add_argument("--band", nargs=2, metavar=("LOW", "HIGH"), help=text)


def add_channels(parser: ArgumentParser) -> None:
    add_band(parser, "the lowest and highest channel in MHz (default: the signal's)")
    parser.add_argument("--channels", help=f"how many (default: {CHANNELS})")


def values(args: Namespace) -> dict[str, str]:
    given = {}
    for item in args.set:
        name, equals, value = item.partition("=")
        if not equals:
            raise ValueError(f"--set {item!r} is not allowed: give NAME=VALUE, such as T_z0=11")
        given[name.strip()] = value
    return given


def priors(args: Namespace) -> dict[str, Any]:
    return parse_priors(",".join(vars(args).get("prior", [])))


def signal(text: str) -> Any:
    """A signal's name, the spectrum in a file, or an imported function."""
    if named := {name.lower(): name for name in parts.SIGNALS}.get(text.lower()):
        return named
    path = Path(text)
    if not path.exists() and re.fullmatch(r"[\w.]+:[\w.]+", text):
        return parts.imported(text)
    if not (path.exists() or path.suffix):
        return text  # the model says which names there are
    try:
        return Spectrum.read(path)
    except ValueError as error:
        advice = " Its header can state its columns and units, as freq_mhz,signal_mk does." if path.exists() else ""
        raise ValueError(f"The signal's file was not read. {str(error).rstrip('.')}.{advice}") from None


def given_parts(args: Namespace) -> dict[str, Any]:
    """The arguments of `ForwardModel.build` that the options set, priors apart."""
    given = {name: value for name in _PARTS if (value := getattr(args, name)) is not None}
    return given | {"signal": signal(args.signal)} if args.signal else given


def _options(args: Namespace) -> dict[str, Any]:
    """All the arguments of `ForwardModel.build` that the options set: a site's, and then the others."""
    when = {name: value for name in ("lst", "season", "activity") if (value := getattr(args, name)) is not None}
    if not args.site and set(when) - {"lst"}:
        raise ValueError("--season and --activity are not allowed without --site")
    site = sites.telescope(args.site, **when) if args.site else {"priors": when}
    if args.ionosphere not in (None, "full"):
        site["priors"] = {name: value for name, value in site["priors"].items() if name not in ("TEC", "D_share")}
    return site | given_parts(args) | {"priors": site["priors"] | priors(args)}


def model(args: Namespace) -> ForwardModel:
    """The model that the options describe, on even channels."""
    options = _options(args) | ({"band": args.band} if args.band else {})
    return ForwardModel.case(args.case or DEFAULT_CASE, channels=args.channels or CHANNELS, **options)


def model_for(spectrum: Spectrum, args: Namespace) -> tuple[ForwardModel, list[str]]:
    """The model on a spectrum's channels, with what an export records where no option says otherwise; and notes."""
    recorded, notes = recorded_setup(spectrum), []
    stated = recorded.fiducial.get("lst") if recorded else spectrum.settings.get("lst")
    if args.lst is None and stated is not None and (args.site or str(args.foreground).startswith("galaxy")):
        args = Namespace(**vars(args) | {"lst": stated})
        notes.append("Took the sidereal time from the file; --lst chooses another.")
    options: dict[str, Any] = _options(args) | {"freq_mhz": spectrum.freq_mhz, "sigma_k": spectrum.sigma_k}
    if recorded and recorded.conserve_brightness and args.conserve_brightness is None:
        options["conserve_brightness"] = True
        notes.append("Took --conserve-brightness from the file; --no-conserve-brightness turns it off.")
    if args.case or not recorded:
        return ForwardModel.case(args.case or DEFAULT_CASE, **options), notes
    taken = f"case {recorded.preset}" if recorded.preset else f"the model {recorded.name}"
    if not args.foreground and options.get("foreground") == recorded.parts.foreground.name:
        del options["foreground"]  # a site names the Galaxy too, but the recorded one may have its own map and beam
    options = vars(recorded.parts) | options
    return ForwardModel.build(**options), [
        f"Took {taken} from the file; --case chooses another.",
        *notes,
    ]


def add_sampling(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", default=0, help="of the sampler (default: 0)")
    parser.add_argument(
        "--draws", metavar="FILE", help="save the posterior's draws: .csv, or .txt for GetDist and anesthetic"
    )
    add_overwrite(parser, "files with the names of those")


def add_jobs(parser: ArgumentParser, text: str) -> None:
    parser.add_argument("--jobs", default=min(joblib.cpu_count(), 4), help=f"{text} (default: %(default)s)")


def processes(args: Namespace) -> Any:
    return joblib.parallel_config("loky", n_jobs=checks.whole("jobs", args.jobs, 1, 256), inner_max_num_threads=1)


def add_file(parser: ArgumentParser) -> None:
    parser.add_argument("file", help="a spectrum: text, .xlsx, FITS, HDF5, .mat, .npy or .npz")
    add_band(parser, "use only the channels in this range of MHz")
    add_reading(parser)
    add_json(parser)
