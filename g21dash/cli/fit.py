"""Fit a foreground and a signal with open priors, as EDGES did."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from g21dash.analysis.fit import DEFAULT_FOREGROUND, DEFAULT_SIGNAL, begin
from g21dash.analysis.omissions import corrected
from g21dash.analysis.open_models import foreground_titles
from g21dash.cli import options, output
from g21dash.cli.finishing import finish
from g21dash.physics.forward import ForwardModel
from g21dash.records import recorded_setup


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file(parser)
    text = f"{', '.join(foreground_titles())} (default: %(default)s)"
    parser.add_argument("--foreground", type=str.lower, default=DEFAULT_FOREGROUND, help=text)
    options.add_signal(parser, DEFAULT_SIGNAL)
    parser.add_argument("--sinusoid", action="store_true", help="also fit a ripple")
    options.add_priors(parser)
    options.add_sampling(parser)
    group = parser.add_argument_group("the chromaticity correction")
    text = "first divide by the factor of an assumed site and beam, such as lst=2.5 height=0.85"
    group.add_argument("--correct", nargs="*", dest="set", metavar="NAME=VALUE", help=text)
    options.add_own_telescope(group)


def run(args: Namespace) -> None:
    spectrum, signal = options.read(args.file, args), options.signal(args.signal)
    if args.set is not None:
        own = {"sky_map": args.sky_map, "beam": args.beam, "freq_mhz": spectrum.freq_mhz}
        assumed = ForwardModel.build(signal="none", foreground="galaxy", **own)
        stated = {"lst": spectrum.settings["lst"]} if "lst" in spectrum.settings else {}
        values = assumed.own(recorded.fiducial if (recorded := recorded_setup(spectrum)) else {}) | stated
        values = assumed.check(values | options.values(args))
        spectrum = corrected(spectrum, assumed, **values)
        setup = ", ".join(f"{p.name} = {values[p.name]:g}" for p in assumed.inputs if not p.prior)
        spectrum = replace(spectrum, notes=(*spectrum.notes, f"The correction assumed {setup}."))
    elif args.sky_map or args.beam:
        raise ValueError("--sky-map and --beam are not allowed without --correct")
    begun = begin(spectrum, args.foreground, signal, sinusoid=args.sinusoid, priors=options.priors(args))
    output.note(*spectrum.notes)
    finish(begun, args)
