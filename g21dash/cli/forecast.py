"""Forecast how well an observation would measure each parameter."""

from argparse import ArgumentParser, Namespace

from g21dash.analysis.omissions import forecast_without
from g21dash.cli import options, output
from g21dash.inference.fisher import forecast
from g21dash.parameters import HOURS, check_hours


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser, recorded=False)
    options.add_values(parser)
    options.add_channels(parser)
    parser.add_argument("--hours", default=HOURS.fiducial, help="observing time (default: %(default)g)")
    text = "also forecast the bias of a fit without cmb, ionosphere, beam, or an effect of the instrument"
    parser.add_argument("--without", type=str.lower, metavar="PART", help=text)
    options.add_json(parser)


def run(args: Namespace) -> None:
    model = options.model(args)
    values, hours = model.check(options.values(args)), check_hours(args.hours)
    result = (
        forecast_without(model, args.without, hours, **values) if args.without else forecast(model, hours, **values)
    )
    if args.json:
        tables = {"values": result.values, "sigma": result.sigma, "prior_sigma": result.prior_sigma}
        tables |= {"bias": result.bias()} if args.without else {}
        output.as_json({"model": model.parts.names, "hours": result.hours, **tables, "degenerate": result.degenerate})
        return
    output.summary(result)
    if result.degenerate:
        print(f"Only the products of {result.degenerate[0]} with {', '.join(result.degenerate[1:])} are measured.")
