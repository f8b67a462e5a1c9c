"""Run the paper's eight cases again, and write its tables beside ours. Repeat the command to resume it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from g21dash.cli import options, output
from g21dash.networks.network import Network
from g21dash.paper.reproduce import markdown, plan, reproduce
from g21dash.parameters import HOURS
from g21dash.physics.cases import CASES


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", required=True, metavar="DIR")
    parser.add_argument("--cases", nargs="+", default=list(CASES), type=str.lower, help="(default: all eight)")
    parser.add_argument("--seeds", nargs="+", default=[0], help="the tables give the mean over these (default: 0)")
    parser.add_argument("--hours", nargs="+", default=[HOURS.fiducial], type=float, help="a set of tables for each")
    parser.add_argument("--tuned", action="store_true", help="also train the tuned recipe, 20 s each time")
    text = "also sample the exact limit of 1d and 2d, and run the other methods of Table 12: 10 minutes of one core"
    parser.add_argument("--exact", action="store_true", help=text)
    parser.add_argument("--ladder", action="store_true", help="also add each real effect to case 1d, and retrain")
    options.add_jobs(parser, "processes, of about 1 GB each")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, whose workers have g21dash")
    options.add_overwrite(parser, "files that this command did not write, or that were edited since")
    options.add_json(parser)


@contextmanager
def _workers(args: Namespace) -> Iterator[None]:
    if not args.scheduler:
        with options.processes(args):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('--scheduler needs Dask: install it with pip install "dask[distributed]"') from None
    with Client(args.scheduler, timeout=10), joblib.parallel_config("dask", n_jobs=-1):
        yield


def _figure(network: Network, title: str) -> bytes:
    from g21dash.plots import printing, results

    plots = [*results.predicted_against_true(network), results.losses({"": network.history})]
    return printing.figure(plots, "png", title, columns=4, size=(3.4, 2.8))


def run(args: Namespace) -> None:
    tasks = plan(args.cases, args.seeds, args.hours, args.tuned, args.exact, args.ladder)
    with _workers(args), output.progress() as report:
        board = reproduce(tasks, args.out, _figure, report, args.overwrite)
    if args.json:
        output.as_json({"out": args.out, "entries": board.entries})
        return
    for hours in dict.fromkeys(args.hours):
        summary = board.at(hours).summary()
        print(f"{summary.title}, {hours:g} h\n\n{markdown(summary)}\n")
    print(f"The tables and figures are in {args.out}")
