"""How large a file may be."""

from g21dash.npz import Refused

MAX_FILE = 500_000_000  # bytes, packed or unpacked
MAX_BYTES = 20_000_000  # of an upload, which may unpack to `npz.MAX_UNPACKED`
MAX_CHANNELS = 200_000
MAX_SPECTRA = 100_000
MAX_SETTINGS = 1_000_000  # characters of JSON


def check_values(count: int, limit: int) -> None:
    """Refuse more numbers than `limit` bytes hold as float64."""
    if count > limit // 8:
        raise Refused(f"Too many values when unpacked: the limit is {limit // 8:,}")
