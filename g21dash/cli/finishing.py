"""What `recover` and `fit` do once they have a first answer."""

from argparse import Namespace
from pathlib import Path

from g21dash import checks, paths
from g21dash.analysis.result import Recovery
from g21dash.cli import output


def finish(begun: Recovery, args: Namespace, sample: bool = False) -> None:
    """Try the rivals, sample the exact posterior if it is needed or asked for, save its draws, and print it all."""
    seed = checks.seed(args.seed)
    with output.progress() as report:
        recovery = begun.finished(seed, report)
        if sample and not recovery.chain:
            recovery = recovery.run_chain(seed, report)
    if args.draws:
        folder, files = Path(args.draws).parent, recovery.draw_files(Path(args.draws).name)
        differing = [
            path
            for name, data in files.items()
            if not ((path := folder / name).is_file() and path.read_bytes() == data)
        ]
        paths.check_replaceable(differing, args.overwrite)
        paths.write_together(folder, files)
    output.note(*recovery.notes)
    output.result(recovery, args.json)
