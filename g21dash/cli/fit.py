"""Fit a foreground and a signal with open priors, as EDGES did."""

from argparse import ArgumentParser, Namespace

from g21dash.analysis.fit import DEFAULT_FOREGROUND, DEFAULT_SIGNAL, begin
from g21dash.analysis.open_models import foreground_titles
from g21dash.cli import options, output
from g21dash.cli.finishing import finish


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file(parser)
    text = f"{', '.join(foreground_titles())} (default: %(default)s)"
    parser.add_argument("--foreground", type=str.lower, default=DEFAULT_FOREGROUND, help=text)
    options.add_signal(parser, DEFAULT_SIGNAL)
    parser.add_argument("--sinusoid", action="store_true", help="also fit a ripple")
    options.add_priors(parser)
    options.add_sampling(parser)


def run(args: Namespace) -> None:
    spectrum, signal = options.read(args.file, args), options.signal(args.signal)
    begun = begin(spectrum, args.foreground, signal, sinusoid=args.sinusoid, priors=options.priors(args))
    output.note(*spectrum.notes)
    finish(begun, args)
