"""Recover one signal from several spectra, such as one for each sidereal time."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from g21dash.analysis.joint import MAX_SPECTRA, JointRecovery, recover_jointly
from g21dash.analysis.sidereal import recover_season
from g21dash.cli import options, output, reading
from g21dash.inference.progress import Report
from g21dash.physics.forward import ForwardModel
from g21dash.spectrum import Spectrum


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="one spectrum or many in each")
    parser.add_argument("--times", nargs="+", metavar="LST", help="each file's sidereal time (default: as it records)")
    text = f"average within this many bins of sidereal time (default: {MAX_SPECTRA}, if there are more spectra)"
    parser.add_argument("--time-bins", metavar="N", help=text)
    parser.add_argument("--hours", help="of each, if it has no errors (default: as it records, or 1000)")
    parser.add_argument("--seed", default=0, help="of the sampler (default: 0)")
    options.add_band(parser, "use only the channels in this range of MHz")
    options.add_model(parser)
    reading.add_reading(parser, one=False)
    options.add_json(parser)


def _model(spectrum: Spectrum, lst: float | str | None, args: Namespace) -> tuple[ForwardModel, list[str]]:
    return options.model_for(spectrum, Namespace(**vars(args) | {"lst": lst}))


def _recover(args: Namespace, report: Report) -> JointRecovery:
    times = args.times or [args.lst] * len(args.files)
    if len(times) != len(args.files):
        raise ValueError(f"{len(times)} times are not allowed for {len(args.files)} files: give one for each")
    spectra, models, files = [], [], [reading.read_all(path, args) for path in args.files]
    is_binned = args.time_bins is not None or sum(map(len, files)) > MAX_SPECTRA
    for path, held, lst in zip(args.files, files, times, strict=True):
        season = reading.prepared(held, args)
        notes: list[str] = []
        for spectrum in season.spectra:
            if is_binned and lst is None and "lst" in spectrum.settings:
                spectra.append(spectrum)
                continue
            model, notes = _model(spectrum, lst, args)
            if "lst" in model.fiducial:
                if lst is None and not {"lst", "values"} & set(spectrum.settings):
                    raise ValueError(f"{path} states no sidereal time: give one for each file with --times")
                spectrum = replace(spectrum, settings=spectrum.settings | {"lst": model.fiducial["lst"]})
                notes += [f"LST is {model.fiducial['lst']:g} h."] if len(held) == 1 else []
            spectra.append(spectrum)
            models.append(model)
        output.note(f"{path}: {' '.join([*reading.notes_on(held), *season.notes, *notes])}")
    if not is_binned:
        return recover_jointly(spectra, models, args.hours, args.seed, report)
    season, bins = replace(season, spectra=spectra), args.time_bins or MAX_SPECTRA
    result = recover_season(season, lambda lst: _model(spectra[0], lst, args)[0], bins, args.hours, args.seed, report)
    middles = ", ".join(f"{one.spectrum.settings['lst']:.2f}" for one in result.each)
    output.note(f"Averaged {len(spectra):,} spectra within {len(result.each)} bins of sidereal time, at {middles} h.")
    return result


def run(args: Namespace) -> None:
    with output.progress() as report:
        result = _recover(args, report)
    if args.json:
        output.as_json(result.to_dict())
    else:
        output.summary(result)
