"""The options that say how to read spectra, and what to do to them before a fit."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields, replace
from typing import Any

from g21dash.analysis.fit import DEFAULT_FOREGROUND
from g21dash.analysis.season import SMOOTH_MODELS, SPIKE_SIGMAS, Season
from g21dash.spectrum import ReadOptions, Spectrum


def add_reading(parser: ArgumentParser, one: bool = True) -> None:
    """`one` is whether the command can take one spectrum from a file of many."""
    group = parser.add_argument_group("reading the file, where it does not settle these itself")
    for option in fields(ReadOptions):
        choices = option.metadata["choices"]
        metavar = "|".join(choices) if choices else "COLUMN"
        group.add_argument(f"--{option.name.replace('_', '-')}", metavar=metavar, help=option.metadata["help"])
    text = "for a file that has none: a second file, or the first and last channel in MHz"
    group.add_argument("--frequencies", nargs="+", metavar=("FILE|FIRST", "LAST"), help=text)
    group = parser.add_argument_group("preparing the spectra")
    if one:
        either = group.add_mutually_exclusive_group()
        either.add_argument("--spectrum", metavar="N", help="take this one of many, counted from 1")
        either.add_argument("--average", action="store_true", help="take the average of many")
    group.add_argument("--flag-spikes", action="store_true", help="drop channels that stand out from their neighbours")
    text = "how far, in units of the noise (default: %(default)g)"
    group.add_argument("--spike-sigmas", default=SPIKE_SIGMAS, metavar="N", help=text)
    group.add_argument("--bin", metavar="N", help="average every N channels")


def _options(args: Namespace) -> dict[str, Any]:
    given = args.frequencies
    if given and len(given) > 2:
        raise ValueError("--frequencies is not allowed with more than two values: give a file, or FIRST LAST")
    frequencies = given[0] if given and len(given) == 1 else given
    return {option.name: getattr(args, option.name) for option in fields(ReadOptions)} | {"frequencies": frequencies}


def read_all(path: str, args: Namespace) -> list[Spectrum]:
    """The spectra in a file, or the one that --spectrum names."""
    if (number := vars(args).get("spectrum")) is not None:
        return [Spectrum.read(path, spectrum=number, **_options(args))]
    return Spectrum.read_all(path, **_options(args))


def prepared(spectra: list[Spectrum], args: Namespace) -> Season:
    """Cut to the band, flagged and binned, as asked."""
    season = Season(spectra, args.foreground if args.foreground in SMOOTH_MODELS else DEFAULT_FOREGROUND)
    season = season.band(*args.band) if args.band else season
    season = season.flagged(args.spike_sigmas) if args.flag_spikes else season
    return season if args.bin is None else season.binned(args.bin)


def notes_on(spectra: list[Spectrum]) -> list[str]:
    """The reader's notes on the first spectrum, less those on its own mask if there are others."""
    return [note for note in spectra[0].notes if len(spectra) == 1 or not note.startswith("Dropped")]


def read(path: str, args: Namespace) -> Spectrum:
    """The one spectrum that the options ask for."""
    spectra = read_all(path, args) if args.average else [Spectrum.read(path, spectrum=args.spectrum, **_options(args))]
    if len(spectra) == 1 and not args.flag_spikes and args.bin is None:
        return spectra[0].band(*args.band) if args.band else spectra[0]
    average = prepared(spectra, Namespace(**{"foreground": None} | vars(args))).average
    return replace(average, notes=tuple(dict.fromkeys([*notes_on(spectra), *average.notes])))
