"""How large a file may be."""

from g21dash.checks import at_most

MAX_BYTES = 20_000_000
MAX_CHANNELS = 200_000
MAX_COLUMNS = 1_000
MAX_CELLS = 5_000_000
MAX_SETTINGS = 1_000_000  # characters of JSON


def check_shape(channels: int, columns: int) -> None:
    """Refuse a table that is too large."""
    at_most(channels, MAX_CHANNELS, "channels")
    at_most(columns, MAX_COLUMNS, "columns")
    at_most(channels * columns, MAX_CELLS, "values")
