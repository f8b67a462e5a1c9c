"""Recover one signal from several spectra, such as one for each sidereal time."""

from argparse import ArgumentParser, Namespace

from threadpoolctl import threadpool_limits

from g21dash.analysis.joint import recover_jointly
from g21dash.cli import options, output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="the spectra")
    parser.add_argument("--times", nargs="+", metavar="LST", help="each one's sidereal time (default: as it records)")
    parser.add_argument("--hours", help="of each, if it has no errors (default: as it records, or 1000)")
    parser.add_argument("--seed", default=0, help="of the sampler (default: 0)")
    options.add_band(parser, "use only the channels in this range of MHz")
    options.add_model(parser)
    options.add_reading(parser)
    options.add_json(parser)


def run(args: Namespace) -> None:
    times = args.times or [args.lst] * len(args.files)
    if len(times) != len(args.files):
        raise ValueError(f"{len(times)} times are not allowed for {len(args.files)} files: give one for each")
    spectra, models = [options.read(path, args) for path in args.files], []
    for path, spectrum, lst in zip(args.files, spectra, times, strict=True):
        model, notes = options.model_for(spectrum, Namespace(**vars(args) | {"lst": lst}))
        time = [f"LST is {model.fiducial['lst']:g} h."] if "lst" in model.fiducial else []
        output.note(f"{path}: {' '.join([*spectrum.notes, *notes, *time])}")
        models.append(model)
    with output.progress() as report, threadpool_limits(1):
        result = recover_jointly(spectra, models, args.hours, args.seed, report)
    if args.json:
        output.as_json(result.to_dict())
        return
    title, header, rows = result.summary()
    print(title)
    output.table(header, rows)
