"""NumPy files, checked for size before they are unpacked and never unpickled."""

import io
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from g21dash.checks import at_most

MAX_UNPACKED = 64_000_000
_MAX_ARRAYS = 1000


@contextmanager
def _decoding(suffix: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile, zlib and NumPy's header parser raise a dozen unrelated types
        raise ValueError(f"The file is damaged or is not a {suffix} file ({str(error)[:100]})") from None


def read_npy(data: bytes, limit: int = MAX_UNPACKED) -> NDArray[Any]:
    """The array in a .npy file, if it takes at most `limit` bytes."""
    stream, npy = io.BytesIO(data), np.lib.format
    with _decoding(".npy"):
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise ValueError("The file holds pickled Python objects, which are never loaded: save plain arrays of numbers")
    size = math.prod(abs(length) for length in shape)
    at_most(size * max(dtype.itemsize, 1), limit, "bytes when unpacked")
    if size * dtype.itemsize > len(data) - stream.tell():
        raise ValueError("The file is damaged: an array is shorter than its header says")
    with _decoding(".npy"):
        return npy.read_array(io.BytesIO(data), allow_pickle=False)


def read_npz(data: bytes, limit: int = MAX_UNPACKED) -> dict[str, NDArray[Any]]:
    """The arrays in a .npz file, by name.

    Raises
    ------
    ValueError
        If the file is damaged, holds pickles or anything but arrays, or unpacks to more than `limit` bytes.
    """
    with _decoding(".npz"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    with archive:
        members = archive.infolist()
        at_most(len(members), _MAX_ARRAYS, "arrays")
        at_most(sum(member.file_size for member in members), limit, "bytes when unpacked")
        arrays = {}
        for member in members:
            # zipfile bounds its output only for the two methods that NumPy writes.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("The file is not compressed as a .npz file is: save it with numpy.savez")
            with _decoding(".npz"), archive.open(member) as stream:
                content = stream.read(member.file_size)
            arrays[member.filename.removesuffix(".npy")] = read_npy(content, limit)
    return arrays
