"""NumPy files, checked for size before they are unpacked and never unpickled."""

import io
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_UNPACKED = 64_000_000
_MAX_ARRAYS = 20_000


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


def read_npz(data: bytes, limit: int = MAX_UNPACKED) -> dict[str, NDArray[Any]]:
    """The arrays in a .npz file, by name.

    Raises
    ------
    ValueError
        If the file is damaged, holds pickles or anything but arrays, or unpacks to more than `limit` bytes.
    """
    with decoding(".npz"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    with archive:
        members = archive.infolist()
        if len(members) > _MAX_ARRAYS:
            raise Refused(f"Too many arrays: the limit is {_MAX_ARRAYS:,}")
        check_unpacked(sum(member.file_size for member in members), limit)
        arrays = {}
        for member in members:
            # zipfile bounds its output only for the two methods that NumPy writes.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Refused("The file is not compressed as a .npz file is: save it with numpy.savez")
            with decoding(".npz"), archive.open(member) as stream:
                content = stream.read(member.file_size)
            arrays[member.filename.removesuffix(".npy")] = read_npy(content, limit)
    return arrays
