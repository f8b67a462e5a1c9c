"""The `g21dash` command. Results go to standard output and progress to standard error; bad input exits with 2."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from g21dash.cli import compare, fit, forecast, joint, output, recover, reproduce, season, serve, simulate, train
from g21dash.parallel import one_thread
from g21dash.physics import parts
from g21dash.release import RELEASE

_COMMANDS = (serve, simulate, forecast, train, recover, joint, fit, compare, season, reproduce)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="g21dash", description="The global 21-cm signal: simulate it, and recover it.")
    parser.add_argument("--version", action="version", version=RELEASE)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in _COMMANDS:
        command = commands.add_parser(
            module.__name__.rpartition(".")[2], help=module.__doc__, description=module.__doc__
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    output.suit_any_encoding()
    try:
        parts.register_from_environment()
        args = _parser().parse_args(argv)
        with one_thread():
            args.run(args)
    except (ValueError, OSError) as error:
        print(f"g21dash: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("g21dash: interrupted", file=sys.stderr)
        return 130
    return 0
