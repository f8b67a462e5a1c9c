"""The arrays in an HDF5 file, which is never allowed to lead to another file."""

import io
import itertools
import math
import zlib
from contextlib import suppress
from typing import Any

import numpy as np

from g21dash.npz import Refused, check_unpacked
from g21dash.spectrum import names
from g21dash.spectrum.arrays import Arrays, astropy_arrays

_GZIP, _SHUFFLE, _CHECKSUM, _LZF = 1, 2, 3, 32000
# HDF5 would search the disk for a plugin, and nothing bounds what other filters unpack to.
_PIPELINES = [[*before, *packer] for before in ([], [_SHUFFLE]) for packer in ([], [_GZIP], [_LZF])]
_ASTROPY = ".__table_column_meta__"


def hdf5_arrays(data: bytes, limit: int) -> Arrays:
    """Every dataset, under the last part of its path and its unit; or the spectra of a pygsdata file."""
    import h5py

    with h5py.File(io.BytesIO(data), "r") as file:
        datasets = _datasets(file, limit)
        if {"data/data", "metadata/freqs"} <= set(datasets):
            return _pygsdata(datasets, _text(datasets["metadata/freqs"].parent.attrs.get("data_unit", "")))
        arrays = [(key, np.asarray(_text(file.attrs[key]))) for key in file.attrs if "unit" in key.lower()]
        for path, item in datasets.items():
            if path + _ASTROPY in datasets:
                arrays += astropy_arrays(file, "hdf5", path=path)
            elif not path.endswith(_ASTROPY):
                arrays.append((names.labelled(path.rpartition("/")[2], _unit(item)), np.asarray(item[()])))
        return arrays


def _datasets(file: Any, limit: int) -> dict[str, Any]:
    """The datasets by path, once it is known that all lie in this file and fit in `limit` bytes. None is read."""
    import h5py

    paths: list[str] = []
    file.visit_links(paths.append)
    datasets, size = {}, 0
    for path in paths:
        link = file.get(path, getlink=True)
        item: Any = file[path] if isinstance(link, h5py.HardLink) else None  # a soft link could lead anywhere
        is_dataset = isinstance(item, h5py.Dataset)
        if isinstance(link, h5py.ExternalLink) or (is_dataset and (item.is_virtual or item.external)):
            raise Refused(f"The file keeps {path[:60]!r} in another file, which is never opened: save the data itself")
        if is_dataset and item.size and not item.dtype.hasobject:
            plan = item.id.get_create_plist()
            filters = [plan.get_filter(i)[0] for i in range(plan.get_nfilters())]
            if [number for number in filters if number != _CHECKSUM] not in _PIPELINES:
                raise Refused(f"{path[:60]!r} is compressed by a plugin or a rare filter: save it with gzip or LZF")
            size += max(item.size, math.prod(item.chunks or ())) * item.dtype.itemsize
            check_unpacked(size, limit)
            _check_chunks(item, limit)
            datasets[path] = item
    return datasets


def _check_chunks(dataset: Any, limit: int) -> None:
    """HDF5 unpacks a chunk whole, whatever size the file declares. Deflate packs by up to 1,032 to 1, and LZF by 88."""

    def check(chunk: Any) -> None:
        if dataset.compression == "lzf" and 32 * chunk.size > limit:
            raise Refused(f"An LZF chunk is too large: the limit is {limit // 32:,} bytes. Save it with gzip")
        if dataset.compression == "gzip" and 1032 * chunk.size > limit:
            with suppress(zlib.error):  # it was stored as it is, or else HDF5 will say that it is damaged
                packed = dataset.id.read_direct_chunk(chunk.chunk_offset)[1]
                check_unpacked(len(zlib.decompressobj().decompress(packed, limit + 1)), limit)

    if dataset.compression:
        dataset.id.chunk_iter(check)


def _text(value: Any) -> str:
    value = np.ravel(value)[0]
    return value.decode() if isinstance(value, bytes) else str(value)


def _unit(dataset: Any) -> str | None:
    return next((_text(dataset.attrs[key]) for key in dataset.attrs if key.lower() in ("unit", "units", "bunit")), None)


def _pygsdata(datasets: dict[str, Any], kind: str) -> Arrays:
    """A waterfall for each load and polarisation, with NaN where it is flagged or has no samples."""
    cube, freq = datasets["data/data"][()].astype(float), datasets["metadata/freqs"]
    if "data/nsamples" in datasets:
        cube[datasets["data/nsamples"][()] == 0] = np.nan
    for path, flags in datasets.items():
        if path.startswith("data/flags/") and flags.dtype.kind == "b" and flags.ndim:
            # Flags may lack some axes, and their own list of axes is stored as Python objects.
            shapes = {
                tuple(size if axis in axes else 1 for axis, size in enumerate(cube.shape))
                for axes in itertools.combinations(range(cube.ndim), flags.ndim)
                if tuple(cube.shape[axis] for axis in axes) == flags.shape
            }
            if len(shapes) != 1:
                raise Refused(f"The shape of {path[:60]!r} does not say which axes it flags: save it with all four")
            cube[np.broadcast_to(flags[()].reshape(shapes.pop()), cube.shape)] = np.nan
    arrays = [(names.labelled("frequency", _unit(freq)), freq[()])]
    for load, pol in np.ndindex(cube.shape[:2]):
        which = "" if cube.shape[:2] == (1, 1) else f" of load {load + 1}, polarisation {pol + 1}"
        arrays.append((names.labelled(f"temperature{which}", "K" if kind == "temperature" else kind), cube[load, pol]))
    clocks = {"lst [h]": "metadata/lsts", "time": "metadata/times"}
    return arrays + [(name, datasets[path][:, 0]) for name, path in clocks.items() if path in datasets]
