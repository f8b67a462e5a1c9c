"""`python -m g21dash` is the `g21dash` command."""

import sys

from g21dash.cli import main

if __name__ == "__main__":
    sys.exit(main())
