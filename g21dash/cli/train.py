"""Train a network and score it on unseen spectra."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, fields

import joblib

from g21dash.cli import options, output
from g21dash.networks.config import RECIPES, TrainingConfig
from g21dash.networks.dataset import DRAWS
from g21dash.networks.layers import ACTIVATIONS
from g21dash.networks.training import train
from g21dash.records import recorded_hours


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_channels(parser)
    parser.add_argument("--like", metavar="SPECTRUM", help="take the channels, errors and any recorded model from it")
    parser.add_argument("--recipe", metavar="|".join(RECIPES), help="the first is the default")
    parser.add_argument("--draws", metavar="|".join(DRAWS), help="the first is the default")
    parser.add_argument("--hours", help="observing time (default: 1000)")
    parser.add_argument("--seed", help="the same seed gives the same run (default: 0)")
    group = parser.add_argument_group("settings that replace the recipe's")
    group.add_argument("--spectra", help="how many to simulate")
    group.add_argument("--layers", help="hidden widths, such as 64,32")
    group.add_argument("--activation", metavar="|".join(ACTIVATIONS))
    group.add_argument("--epochs")
    group.add_argument("--learning-rate")
    group.add_argument("--gaussians", help=f"how many make up the posterior (default: {TrainingConfig.gaussians})")
    group.add_argument("--guesses", help="MLPs that first guess, so that the next sees the misfit (default: 0)")
    group.add_argument("--rebuild-epochs", help="then learn the signal itself, for a tighter band (default: 0)")
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for the network")
    options.add_overwrite(parser, "a network, or files with the same names, in that folder")
    options.add_reading(parser)
    options.add_json(parser)


def run(args: Namespace) -> None:
    settings = {f.name: value for f in fields(TrainingConfig) if (value := vars(args).get(f.name)) is not None}
    notes: list[str] = []
    if args.like:
        if args.channels:
            raise ValueError("--channels is not allowed with --like, whose file gives the channels")
        spectrum = options.read(args.like, args)
        model, notes = options.model_for(spectrum, args)
        settings.setdefault("hours", recorded_hours(spectrum))
    else:
        model = options.model(args)
    config = TrainingConfig(model, **settings)
    output.note(*notes)
    with output.progress() as report, joblib.parallel_config("threading", n_jobs=min(joblib.cpu_count(), 4)):
        network = train(config, args.out, overwrite=args.overwrite, report=report)
    scores = network.scores
    if args.json:
        output.as_json({"out": args.out, "recipe": config.recipe, "draws": config.draws, **asdict(scores)})
        return
    columns = {
        "R2 (co-varying draws)" if config.is_covarying else "R2": scores.r2,
        "R2 (independent draws)": scores.independent_r2,
        "RMSE (min-max)": scores.rmse_scaled,
        "MAPE (%)": scores.mape,
    }
    columns = {title: values for title, values in columns.items() if values}
    output.table(
        ["", *columns], ([name, *(f"{values[name]:.3f}" for values in columns.values())] for name in scores.r2)
    )
    print(f"Scored on {scores.count:,} unseen noisy spectra, and saved in {args.out}")
