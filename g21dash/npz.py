"""NumPy files and other zips, checked for size before they are unpacked and never unpickled."""

import io
import math
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_UNPACKED = 64_000_000
MAX_ARRAYS = 20_000


class Refused(ValueError):
    """A file that is sound, but that we will not read."""


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one message."""
    try:
        yield
    except Refused:
        raise
    except Exception as error:  # the parsers raise a dozen unrelated types
        detail = " ".join(str(error).split())[:150]
        raise Refused(f"The file is damaged or is not a {kind} file ({detail})") from None


def check_unpacked(size: int, limit: int) -> None:
    """Refuse a file that unpacks to more than `limit` bytes."""
    if size > limit:
        raise Refused(f"Too many bytes when unpacked: the limit is {limit:,}")


def read_npy(data: bytes, limit: int = MAX_UNPACKED) -> NDArray[Any]:
    """The array in a .npy file, if it takes at most `limit` bytes."""
    stream, npy = io.BytesIO(data), np.lib.format
    with decoding(".npy"):
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise Refused("The file holds pickled Python objects, which are never loaded: save plain arrays of numbers")
    size = math.prod(abs(length) for length in shape)
    check_unpacked(size * max(dtype.itemsize, 1), limit)
    if size * dtype.itemsize > len(data) - stream.tell():
        raise Refused("The file is damaged: an array is shorter than its header says")
    with decoding(".npy"):
        return npy.read_array(io.BytesIO(data), allow_pickle=False)


def unzipped(data: bytes, kind: str, limit: int, only: Collection[str] = ()) -> Iterator[tuple[str, bytes]]:
    """The name and content of each member of a zip, of at most `limit` bytes in all, whatever sizes it declares.

    `only` picks members by the last part of their names.
    """
    with decoding(kind), zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [m for m in archive.infolist() if not only or m.filename.rpartition("/")[2] in only]
        if len(members) > MAX_ARRAYS:
            raise Refused(f"Too many arrays: the limit is {MAX_ARRAYS:,}")
        check_unpacked(sum(member.file_size for member in members), limit)
        for member in members:
            # zipfile bounds its output only for the two methods that NumPy and spreadsheets write.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Refused(f"The file is not compressed as a {kind} file is: save it again, as an ordinary zip")
            yield member.filename, archive.open(member).read(member.file_size)


def zipped(members: Mapping[str, bytes], method: int = zipfile.ZIP_STORED) -> bytes:
    """One zip of contents by name."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def read_npz(data: bytes, limit: int = MAX_UNPACKED) -> dict[str, NDArray[Any]]:
    """The arrays in a .npz file, by name.

    Raises
    ------
    ValueError
        If the file is damaged, holds pickles or anything but arrays, or unpacks to more than `limit` bytes.
    """
    return {name.removesuffix(".npy"): read_npy(member, limit) for name, member in unzipped(data, ".npz", limit)}
