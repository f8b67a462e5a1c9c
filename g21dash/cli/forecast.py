"""Forecast how well an observation would measure each parameter."""

from argparse import ArgumentParser, Namespace

from g21dash.cli import options, output
from g21dash.inference.fisher import forecast
from g21dash.parameters import HOURS


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser, recorded=False)
    options.add_values(parser)
    options.add_channels(parser)
    parser.add_argument("--hours", default=HOURS.fiducial, help="observing time (default: %(default)g)")
    options.add_json(parser)


def run(args: Namespace) -> None:
    model = options.model(args)
    result = forecast(model, args.hours, **model.check(options.values(args)))
    if args.json:
        tables = {"values": result.values, "sigma": result.sigma, "prior_sigma": result.prior_sigma}
        output.as_json({"model": model.parts.names, "hours": result.hours, **tables, "degenerate": result.degenerate})
        return
    title, header, rows = result.summary()
    print(title)
    output.table(header, rows)
    if result.degenerate:
        print(f"Only the products of {result.degenerate[0]} with {', '.join(result.degenerate[1:])} are measured.")
