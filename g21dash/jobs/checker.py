"""A warm worker, which does one task for each line of its input: `python -m g21dash.jobs.checker`."""

import json
import sys
from importlib import import_module

from g21dash.jobs import process, tasks
from g21dash.physics import parts


def main() -> None:
    process.exit_with_server()
    parts.register_from_environment()
    for needed_later in ("scipy.stats", "sklearn.mixture"):
        import_module(needed_later)
    process.send(result="ready")
    for line in sys.stdin:
        try:
            process.send(result=tasks.perform(json.loads(line)))
        except ValueError as error:
            process.send(error=str(error))
        except MemoryError:
            process.send(error="The server ran out of memory. Try fewer channels.")


if __name__ == "__main__":
    main()
