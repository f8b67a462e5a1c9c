import io
import zipfile

import numpy as np
import pytest

from g21dash.spectrum import Spectrum, read_npz

FREQ = np.linspace(50, 100, 9)
SKY = 2000 * (FREQ / 80) ** -2.5


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


def zipped(content, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        archive.writestr("a.npy", content)
    return stream.getvalue()


def header(shape, descr="<f8"):
    return saved(np.lib.format.write_array_header_1_0, {"descr": descr, "fortran_order": False, "shape": shape})


LAYOUTS = {
    "rows.npy": saved(np.save, [FREQ, SKY]),
    "columns.NPY": saved(np.save, np.column_stack([SKY, FREQ]).astype(">f8")),
    "records.npy": saved(np.save, np.rec.fromarrays([SKY, FREQ], names="T_k,freq_mhz")),
    "named.npz": saved(np.savez_compressed, freq=FREQ, temperature=SKY[None], hours=3, site=[1, 2]),
    "unnamed.npz": saved(np.savez, FREQ, SKY),
    "block.npz": saved(np.savez, spectrum=[FREQ, SKY]),
}
REFUSED = {
    "vector.npy": (saved(np.save, SKY), "frequencies are missing"),
    "complex.npy": (saved(np.save, [FREQ, SKY + 1j]), "real numbers"),
    "uneven.npz": (saved(np.savez, freq=FREQ, temperature=SKY[1:]), "equal length"),
    "pickle.npy": (saved(np.save, np.array([{}, {}])), "pickled"),
    "pickle.npz": (saved(np.savez, freq=FREQ, notes={}), "pickled"),
    "huge.npy": (header((10**12, 2)), "unpacked"),
    "huge.npz": (zipped(header((10**12,), "<U0")), "unpacked"),
    "cut.npy": (LAYOUTS["rows.npy"][:-8], "damaged"),
    "cut.npz": (LAYOUTS["named.npz"][:-30], "damaged"),
    "bzip.npz": (zipped(LAYOUTS["rows.npy"], zipfile.ZIP_BZIP2), "not compressed as"),
    "text.npy": (b"50,1000\n60,900\n", "not a .npy"),
    "long.npy": (saved(np.save, np.arange(400_002).reshape(-1, 2)), "200,000"),
    "newer.npz": (saved(np.savez, g21dash_format=3), "version 3, newer"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(name):
    assert Spectrum.from_bytes(LAYOUTS[name], name) == Spectrum(FREQ, SKY)


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(name):
    data, message = REFUSED[name]
    with pytest.raises(ValueError, match=message):
        Spectrum.from_bytes(data, name)


def test_read_npz_limits_the_unpacked_total():
    data = saved(np.savez_compressed, a=np.zeros(1000), b=np.ones((10, 100)))
    assert {key: array.sum() for key, array in read_npz(data).items()} == {"a": 0, "b": 1000}
    with pytest.raises(ValueError, match="10,000"):
        read_npz(data, limit=10_000)
