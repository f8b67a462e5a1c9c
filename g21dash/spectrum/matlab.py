"""The arrays in a MATLAB file. SciPy reads it once its size is known, which the format does not record."""

import io
import math
import struct
import zlib

import numpy as np

from g21dash.npz import MAX_ARRAYS, Refused, check_unpacked
from g21dash.spectrum.arrays import Arrays
from g21dash.spectrum.hdf5 import hdf5_arrays
from g21dash.spectrum.limits import check_values

_MATRIX, _COMPRESSED = 14, 15  # kinds of element
_STRUCTURES, _SPARSE = (2, 3), 5  # classes of matrix


def matlab_arrays(data: bytes, limit: int) -> Arrays:
    """Every array and string, and those in each structure."""
    from scipy.io import matlab

    version = matlab.matfile_version(io.BytesIO(data))[0]
    if version == 2:
        return hdf5_arrays(data, limit)
    at, unpacked, values, order = 128, 0, 0, "<" if data[126:128] == b"IM" else ">"
    while version == 1 and at + 8 <= len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        variable, at = data[at : at + 8 + size], at + 8 + size
        if kind == _COMPRESSED:
            variable = zlib.decompressobj().decompress(variable[8:], limit + 1 - unpacked)
        check_unpacked(unpacked := unpacked + len(variable), limit)
        check_values(values := values + _declared_values(variable, order), limit)
    names = [name for name, _, kind in matlab.whosmat(io.BytesIO(data)) if kind not in ("cell", "sparse", "object")]
    stored = matlab.loadmat(io.BytesIO(data), variable_names=names, simplify_cells=True)
    members = [(value if isinstance(value, dict) else {key: value}) for key, value in stored.items() if key[:2] != "__"]
    return [
        (key, np.asarray(v)) for group in members for key, v in group.items() if isinstance(v, np.ndarray | str | float)
    ]


def _declared_values(variable: bytes, order: str) -> int:
    """How many values a variable claims to hold at any depth. SciPy makes room for them before it reads any."""
    at = values = 0
    matrix: list[bytes] = []  # the latest one's flags, shape and name and, in a structure, two parts on its fields
    for _ in range(10 * MAX_ARRAYS):
        if at + 8 > len(variable):
            return values
        kind, size = struct.unpack_from(f"{order}II", variable, at)
        if kind == _MATRIX:
            matrix, at = [], at + 8
            continue
        is_small = kind > 0xFFFF
        matrix.append(variable[at + 4 : at + 8] if is_small else variable[at + 8 : at + 8 + size])
        at += 8 if is_small else 8 + size + -size % 8
        array_class = struct.unpack_from(f"{order}I", matrix[0])[0] & 0xFF
        is_names = array_class in _STRUCTURES and len(matrix) > 4
        if is_names or (len(matrix) == 2 and array_class != _SPARSE and array_class < 16):
            count = math.prod(np.frombuffer(matrix[1], f"{order}u4", min(len(matrix[1]) // 4, 32)).tolist())
            values += count * (len(matrix[-1]) if is_names else 1)
    raise Refused(f"Too many arrays: the limit is {MAX_ARRAYS:,}")
