"""Rank foregrounds, signals, ripples and noise models by their evidence."""

from argparse import ArgumentParser, Namespace

from g21dash import checks
from g21dash.analysis.compare import FOREGROUNDS, SIGNALS, compare, foreground_titles
from g21dash.analysis.open_models import NOISES
from g21dash.cli import options, output

_RIPPLES = {"both": (False, True), "no": (False,), "yes": (True,)}


def add_arguments(parser: ArgumentParser) -> None:
    options.add_file(parser)
    text = f"any of {', '.join(foreground_titles())} (default: {' '.join(FOREGROUNDS)})"
    parser.add_argument("--foregrounds", nargs="+", type=str.lower, default=FOREGROUNDS, metavar="NAME", help=text)
    text = f"names, files or functions, as for --signal of fit (default: {' '.join(SIGNALS)})"
    parser.add_argument("--signals", nargs="+", default=SIGNALS, metavar="SIGNAL", help=text)
    parser.add_argument(
        "--sinusoid", default="both", metavar="|".join(_RIPPLES), help="fit a ripple (default: both ways)"
    )
    text = f"any of {', '.join(NOISES)} (default: all)"
    parser.add_argument("--noises", nargs="+", type=str.lower, default=list(NOISES), metavar="NAME", help=text)
    options.add_priors(parser)
    parser.add_argument("--seed", default=0, help="of the sampler (default: 0)")
    options.add_jobs(parser, "processes")


def run(args: Namespace) -> None:
    spectrum, signals = options.read(args.file, args), [options.signal(text) for text in args.signals]
    sinusoids = _RIPPLES[checks.choice("--sinusoid", args.sinusoid, _RIPPLES)]
    output.note(*spectrum.notes)
    with options.processes(args), output.progress() as report:
        choices = {"sinusoids": sinusoids, "noises": args.noises, "priors": options.priors(args), "seed": args.seed}
        comparison = compare(spectrum, args.foregrounds, signals, report=report, **choices)
    if args.json:
        output.as_json(comparison.to_dict())
        return
    output.summary(comparison)
    print(comparison.assumptions, *comparison.notes, sep="\n")
