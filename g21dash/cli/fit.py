"""Fit a foreground and a flattened Gaussian, as EDGES did."""

from argparse import ArgumentParser, Namespace

from g21dash.analysis.fit import SIGNALS, fit
from g21dash.cli import options, output
from g21dash.physics.empirical import FOREGROUNDS


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file(parser)
    parser.add_argument("--foreground", default=FOREGROUNDS[0], help=f"{', '.join(FOREGROUNDS)} (default: %(default)s)")
    parser.add_argument("--signal", default=SIGNALS[0], metavar="|".join(SIGNALS), help="(default: %(default)s)")
    parser.add_argument("--sinusoid", action="store_true", help="also fit a ripple")


def run(args: Namespace) -> None:
    spectrum = options.read(args.file, args)
    result = fit(spectrum, args.foreground, args.signal, sinusoid=args.sinusoid)
    output.note(*spectrum.notes)
    if args.json:
        output.as_json(result.to_dict())
        return
    output.verdict(result.trusted, result.reason)
    rows = ([name, str(found), result.units[name]] for name, found in result.parameters.items())
    output.table(["", "Value (68% interval)", "Unit"], rows)
    alone = f"{result.foreground_only_rms_mk:.2f} mK with the foreground alone"
    print(f"{result.channels} channels; RMS {result.rms_mk:.2f} mK ({alone})")
