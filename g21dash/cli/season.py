"""Average many spectra, fit each, or split them to see whether the signal agrees."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from g21dash import checks, paths
from g21dash.analysis.agreement import SPLITS, fit_each, split
from g21dash.analysis.fit import DEFAULT_FOREGROUND, DEFAULT_SIGNAL
from g21dash.analysis.season import SMOOTH_MODELS
from g21dash.cli import options, output, reading


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="one spectrum or many in each")
    options.add_band(parser, "use only the channels in this range of MHz")
    text = f"each spectrum's smooth model: {', '.join(SMOOTH_MODELS)} (default: %(default)s)"
    parser.add_argument("--foreground", type=str.lower, default=DEFAULT_FOREGROUND, help=text)
    parser.add_argument("-o", "--out", help="save the average as a .csv or .npz file")
    group = parser.add_argument_group("fitting, and testing whether the signal agrees")
    either = group.add_mutually_exclusive_group()
    either.add_argument("--each", action="store_true", help="fit every spectrum")
    either.add_argument("--split", type=str.lower, metavar="|".join(SPLITS), help="fit the average of each part")
    group.add_argument("--parts", default=2, help="how many, for --split time (default: 2)")
    group.add_argument("--table", metavar="FILE.csv", help="save the fits")
    options.add_signal(group, DEFAULT_SIGNAL)
    group.add_argument("--sinusoid", action="store_true", help="also fit a ripple")
    options.add_priors(group)
    options.add_jobs(parser, "processes")
    reading.add_reading(parser, one=False)
    options.add_overwrite(parser, "files with the names of --out and --table")
    options.add_json(parser)


def run(args: Namespace) -> None:
    checks.choice("foreground", args.foreground, SMOOTH_MODELS)
    if args.table and not (args.each or args.split):
        raise ValueError("--table is not allowed without --each or --split")
    targets = [Path(name) for name in (args.out, args.table) if name]
    if len({path.resolve() for path in targets}) < len(targets):
        raise ValueError("--out and --table are not allowed to name the same file")
    if lost := [path for path in targets if not path.parent.is_dir()]:
        raise ValueError(f"Cannot write {lost[0]}: there is no such folder")
    paths.check_replaceable(targets, args.overwrite)
    files = [reading.read_all(path, args) for path in args.files]
    season = reading.prepared([spectrum for spectra in files for spectrum in spectra], args)
    average, agreement = season.average, None
    saved = args.out and average.to_bytes(Path(args.out).suffix)
    if args.each or args.split:
        work: Any = fit_each if args.each else partial(split, by=args.split, parts=args.parts)
        choices = {"signal": options.signal(args.signal), "sinusoid": args.sinusoid, "priors": options.priors(args)}
        with options.processes(args), output.progress() as report:
            agreement = work(season, report=report, **choices)
    if saved:
        average.write(args.out)
    if agreement and args.table:
        paths.write_atomically(Path(args.table), agreement.to_csv())
    output.note(*dict.fromkeys(note for spectra in files for note in reading.notes_on(spectra)))
    if args.json:
        sizes = {"spectra": len(season.spectra), "channels": season.freq_mhz.size, "notes": list(average.notes)}
        output.as_json(
            sizes | {"integration": season.integration()._asdict()} | (agreement.to_dict() if agreement else {})
        )
        return
    for shown in filter(None, (season, agreement)):
        output.summary(shown)
