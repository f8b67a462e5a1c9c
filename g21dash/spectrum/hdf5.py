"""The arrays in an HDF5 file, which is never allowed to lead to another file."""

import io
import itertools
import math
import zlib
from typing import Any

import numpy as np

from g21dash.npz import Refused, check_unpacked
from g21dash.spectrum import names
from g21dash.spectrum.arrays import Arrays

_FILTERS = {1, 2, 3, 4, 5, 6, 32000}  # those built into h5py. HDF5 would search the disk for any other
_ELSEWHERE = "The file keeps {!r} in another file, which is never opened: save a copy that holds the data itself"
_ASTROPY = ".__table_column_meta__"


def hdf5_arrays(data: bytes, limit: int) -> Arrays:
    """Every dataset, under the last part of its path and its unit; or the spectra of a pygsdata file."""
    import h5py

    with h5py.File(io.BytesIO(data), "r") as file:
        links: dict[str, Any] = {}
        file.visit_links(lambda path: links.update({path: file.get(path, getlink=True)}))
        datasets, size = {}, 0
        for path, link in links.items():
            if isinstance(link, h5py.ExternalLink):
                raise Refused(_ELSEWHERE.format(path[:60]))
            if isinstance(link, h5py.HardLink) and isinstance(
                item := file[path], h5py.Dataset
            ):  # soft ones are skipped
                if item.is_virtual or item.external:
                    raise Refused(_ELSEWHERE.format(path[:60]))
                plan = item.id.get_create_plist()
                if {plan.get_filter(i)[0] for i in range(plan.get_nfilters())} - _FILTERS:
                    raise Refused(f"{path[:60]!r} is compressed by a plugin: save it with gzip, or uncompressed")
                if item.size and not item.dtype.hasobject:
                    size += max(item.size, math.prod(item.chunks or ())) * item.dtype.itemsize
                    check_unpacked(size, limit)
                    _check_chunks(item, limit)
                    datasets[path] = item
        if {"data/data", "metadata/freqs"} <= set(datasets):
            return _pygsdata(datasets, _text(datasets["metadata/freqs"].parent.attrs.get("data_unit", "")))
        arrays = [(key, np.asarray(_text(file.attrs[key]))) for key in file.attrs if "unit" in key.lower()]
        for path, item in datasets.items():
            if path + _ASTROPY in datasets:
                from astropy.table.meta import get_header_from_yaml

                described = get_header_from_yaml(map(_text, datasets[path + _ASTROPY][()]))["datatype"]
                arrays += [(names.labelled(c["name"], c.get("unit")), item[c["name"]]) for c in described]
            elif not path.endswith(_ASTROPY):
                arrays.append((names.labelled(path.rpartition("/")[2], _unit(item)), np.asarray(item[()])))
        return arrays


def _check_chunks(dataset: Any, limit: int) -> None:
    """HDF5 unpacks a chunk whole, whatever size the file declares. Deflate packs by at most 1,032 to 1."""

    def check(chunk: Any) -> None:
        if 1032 * chunk.size > limit and not chunk.filter_mask:
            packed = dataset.id.read_direct_chunk(chunk.chunk_offset)[1]
            check_unpacked(len(zlib.decompressobj().decompress(packed, limit + 1)), limit)

    if dataset.compression == "gzip":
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
        which = f" of load {load + 1}, polarisation {pol + 1}" * (cube.shape[:2] != (1, 1))
        arrays.append((names.labelled(f"temperature{which}", "K" if kind == "temperature" else kind), cube[load, pol]))
    clocks = {"lst [h]": "metadata/lsts", "time": "metadata/times"}
    return arrays + [(name, datasets[path][:, 0]) for name, path in clocks.items() if path in datasets]
