"""Write a simulated spectrum."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

import numpy as np

from g21dash import checks, paths
from g21dash.cli import options, output
from g21dash.parameters import HOURS, Values, check_hours
from g21dash.physics import ares_bridge
from g21dash.physics.component import Signal
from g21dash.physics.forward import ForwardModel
from g21dash.physics.signals.tanh import TANH
from g21dash.records import simulated
from g21dash.spectrum import Spectrum

ENGINES = ("builtin", "ares")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser, priors=False, recorded=False)
    options.add_values(parser)
    options.add_channels(parser)
    parser.add_argument("--hours", default=HOURS.fiducial, help="observing time (default: %(default)g)")
    parser.add_argument("--seed", default=0, help="of the noise (default: 0)")
    parser.add_argument("--noiseless", action="store_true", help="add no noise")
    parser.add_argument("--flag", action="store_true", help="drop the channels that interference reaches")
    parser.add_argument("--engine", default=ENGINES[0], metavar="|".join(ENGINES), help="what computes the tanh signal")
    parser.add_argument("-o", "--out", required=True, help="a .csv or .npz file")
    options.add_overwrite(parser, "a file that is not an unedited simulation")
    options.add_json(parser)


def _simulate(model: ForwardModel, values: Values, hours: float, seed: int | None, engine: str) -> Spectrum:
    """The arguments are the settings that the spectrum records. With no seed it has no noise."""
    values = model.check(values)
    kelvin = model.evaluate(values)
    if checks.choice("engine", engine, ENGINES) == "ares":
        if model.parts.signal.name != TANH.name:
            raise ValueError(
                f"The model {model.name} is not allowed with ARES, which gives the tanh signal of cases 1a to 1d"
            )
        theirs = ares_bridge.ares_signal(model.freq_mhz, {name: values[name] for name in ares_bridge.KEYWORDS}).signal_k
        kelvin = model.evaluate(values, signal_k=theirs)
    if seed is not None:
        kelvin = model.add_noise(kelvin, hours, seed, values)
    return simulated(model, kelvin, values, hours=hours, seed=seed, engine=engine)


def _loses_nothing(path: Path, new: Spectrum, signal: Signal) -> bool:
    """Whether a file holds only what can be made again: what its own settings give, or with none, the new numbers."""
    if not path.is_file():
        return False
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        stored, again = Spectrum.read(path), new
        if settings := dict(stored.settings):
            made = settings.pop("model")
            code = signal if made["signal"]["name"] == signal.name else None  # a function is not in the file
            again = _simulate(ForwardModel.from_dict(made, code), **settings)
        rounding = 1e-13 * np.abs(again.temperature_k).max()  # the last digits differ between processors
        return (
            stored.sigma_k is None
            and np.array_equal(stored.freq_mhz, again.freq_mhz)
            and np.allclose(stored.temperature_k, again.temperature_k, rtol=0, atol=rounding)
            and stored.is_whole_of(path)
        )
    return False


def run(args: Namespace) -> None:
    model, hours, seed = options.model(args), check_hours(args.hours), checks.seed(args.seed)
    given, out = options.values(args), Path(args.out)
    if args.flag:
        model = model.flagged(**given)
        given = model.own(given)
    spectrum = _simulate(model, given, hours, None if args.noiseless else seed, args.engine)
    paths.check_replaceable([out], overwrite=args.overwrite or _loses_nothing(out, spectrum, model.parts.signal))
    spectrum.write(out)
    if args.json:
        output.as_json({"file": args.out, **spectrum.settings})
    else:
        print(f"Wrote {model.freq_mhz.size} channels of model {model.name} to {args.out}")
