"""Write a simulated spectrum."""

from argparse import ArgumentParser, Namespace

from g21dash import checks
from g21dash.cli import options, output
from g21dash.parameters import HOURS, PARAMETERS, check_hours
from g21dash.physics import ares_bridge
from g21dash.scene import simulated

ENGINES = ("builtin", "ares")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_case(parser, priors=False)
    names = ", ".join(f"{p.label} {p.fiducial:.6g}" for p in PARAMETERS.values() if p is not HOURS)
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help=f"repeatable. Defaults: {names}"
    )
    options.add_channels(parser)
    parser.add_argument("--hours", default=HOURS.fiducial, help="observing time (default: %(default)g)")
    parser.add_argument("--seed", default=0, help="of the noise (default: 0)")
    parser.add_argument("--noiseless", action="store_true", help="add no noise")
    parser.add_argument("--engine", default=ENGINES[0], metavar="|".join(ENGINES), help="what computes the tanh signal")
    parser.add_argument("-o", "--out", required=True, help="a .csv or .npz file")
    options.add_json(parser)


def run(args: Namespace) -> None:
    model, hours, seed = options.model(args), check_hours(args.hours), checks.seed(args.seed)
    given = {}
    for item in args.set:
        name, equals, value = item.partition("=")
        if not equals:
            raise ValueError(f"--set {item!r} is not allowed: give NAME=VALUE, such as T_z0=11")
        given[name.strip()] = value
    values = model.check(given)
    kelvin = model.evaluate(values)
    if checks.choice("engine", args.engine, ENGINES) == "ares":
        if not model.is_tanh:
            raise ValueError(
                f"Case {model.name} is not allowed with ARES, which gives the tanh signal: choose 1a to 1d"
            )
        theirs = ares_bridge.ares_signal(model.freq_mhz, {name: values[name] for name in ares_bridge.KEYWORDS}).signal_k
        transmission = model.transfer(values.get("TEC", 0), values.get("TEC_rms", 0))[1]
        kelvin += (theirs - model.signal(**values)) * transmission
    if not args.noiseless:
        kelvin = model.add_noise(kelvin, hours, seed)
    spectrum = simulated(model, kelvin, values, hours=hours, seed=None if args.noiseless else seed, engine=args.engine)
    spectrum.write(args.out)
    if args.json:
        output.as_json({"file": args.out, **spectrum.settings})
    else:
        print(f"Wrote {kelvin.size} channels of case {model.name} to {args.out}")
