"""The field's file formats, their units, and the guards on what they may unpack or open."""

import bz2
import gzip
import io
import lzma
import struct
import zipfile
import zlib

import h5py
import numpy as np
import openpyxl
import pytest
import scipy.io
from astropy import units as u
from astropy.io import fits
from astropy.table import MaskedColumn, QTable, Table

from g21dash import Spectrum, fit
from g21dash.spectrum import MAX_FILE, MAX_UNPACKED, preview
from tests.conftest import ROOT

FILES = ROOT / "tests" / "data" / "files"
FREQ, SKY = np.loadtxt(FILES / "reference.csv", delimiter=",", skiprows=1, unpack=True)


def assert_reference(spectrum, error=None, rows=slice(None)):
    np.testing.assert_allclose([spectrum.freq_mhz, spectrum.temperature_k], [FREQ[rows], SKY[rows]], rtol=1e-12)
    assert spectrum.sigma_k is None if error is None else np.allclose(spectrum.sigma_k, error)


def problem(path):
    return preview(path.read_bytes(), path.name).problem


@pytest.mark.parametrize(
    "name", ["excel.xlsx", "gzipped.csv.gz", "matlab.mat", "plain.h5", "pygsdata.gsh5", "remark_after_first_row.txt"]
)
def test_formats(name):
    assert_reference(Spectrum.read(FILES / name))


@pytest.mark.parametrize("name", ["ecsv_error_in_mK.ecsv", "ipac.tbl", "savetxt_units_in_comment.txt", "table.fits"])
def test_errors_take_the_stated_unit(name):
    assert_reference(Spectrum.read(FILES / name), 0.02)
    if not name.endswith(".fits"):
        assert_reference(Spectrum.from_bytes((FILES / name).read_bytes(), "renamed.txt"), 0.02)


def test_the_other_files():
    assert not fit(Spectrum.read(FILES / "ecsv_ripple_error_in_mK.ecsv")).trusted
    assert Spectrum.read(FILES / "ecsv_signal_mK.ecsv").temperature_k.min() == pytest.approx(-0.5, abs=0.05)
    from_zero = Spectrum.read(FILES / "starts_at_0MHz.csv")
    assert (from_zero.freq_mhz.size, from_zero.notes[-1]) == (200, "Dropped 1 of 201 channels at 0 to 0.1 MHz.")
    assert_reference(from_zero.band(50, 100))
    for options in ({}, {"frequency_column": 2, "temperature_column": 4, "weight_column": 10}):
        assert_reference(Spectrum.read(FILES / "words_between_numbers.txt", **options), rows=slice(2, None))
    for name in ("cp1252_degree_kelvin.csv", "excel_unicode_text.txt"):
        with pytest.raises(ValueError, match=r"UTF-16 or Windows-1252.*Save it as CSV UTF-8"):
            Spectrum.read(FILES / name)


@pytest.mark.parametrize("name", ["pair_temp.npy", "one_column.txt"])
def test_frequencies_given_apart(name):
    for given in (FILES / "pair_freq.npy", FILES / "reference.csv", (50, 100), FREQ):
        assert_reference(Spectrum.read(FILES / name, frequencies=given))
    for given, words in ((None, "frequencies are missing.*--frequencies"), (FREQ[1:], "100 frequencies for 101")):
        with pytest.raises(ValueError, match=words):
            Spectrum.read(FILES / name, frequencies=given)
    data, second = (FILES / name).read_bytes(), FILES / "pair_freq.npy"
    assert_reference(preview(data, name, frequencies=(second.read_bytes(), second.name)).spectrum)
    assert "not allowed" in preview(data, name, frequencies=str(second)).problem
    with pytest.raises(ValueError, match="has its own"):
        Spectrum.read(FILES / "reference.csv", frequencies=(50, 100))


def test_implausible_errors_raise_a_question_unless_their_unit_is_stated(tmp_path):
    def saved(header):
        np.savetxt(tmp_path / "sky.txt", np.c_[FREQ, SKY, np.full(101, 20)], header=header)
        return tmp_path / "sky.txt"

    with pytest.raises(ValueError, match=r"come to 20 K.*scatter by 0\.0[12].*--error-unit"):
        Spectrum.read(saved("freq T err"))
    assert_reference(Spectrum.read(saved("freq T err"), error_unit="mK"), 0.02)
    assert_reference(Spectrum.read(saved("freq T err_K")), 20)
    for header in (
        "errors in mK\nfreq T err",
        "freq T err\nunits: MHz, K, mK",
        "col 0: frequency\ncol 1: T\ncol 2: error (mK)",
    ):
        assert_reference(Spectrum.read(saved(header)), 0.02)
    with pytest.raises(ValueError, match="--error-unit"):
        Spectrum.read(saved("noise 20 mK\nfreq T err"))


@pytest.mark.parametrize("name", ["sky.ecsv", "sky.fits", "sky.fits.gz", "sky.h5"])
def test_astropys_tables_keep_units_and_masks(tmp_path, name):
    table = QTable({"nu": FREQ * 1e6 * u.Hz, "T": SKY * 1e3 * u.mK, "sigma": np.full(101, 2e4) * u.uK})
    options = {"overwrite": True} | ({"path": "run/sky", "serialize_meta": True} if name.endswith("h5") else {})
    table.write(tmp_path / name, **options)
    assert_reference(Spectrum.read(tmp_path / name), 0.02)
    Table({"nu": FREQ, "T": MaskedColumn(SKY, mask=FREQ < 51)}).write(tmp_path / name, **options)
    assert_reference(Spectrum.read(tmp_path / name), rows=slice(2, None))
    Table({"nu": FREQ * u.MHz, "T": SKY * u.Jy}).write(tmp_path / name, **options)
    assert "not in a supported unit" in problem(tmp_path / name)


def test_a_fits_image_with_a_frequency_axis(tmp_path):
    axis = {"CTYPE1": "FREQ", "CRVAL1": 51e6, "CRPIX1": 3, "CDELT1": 5e5, "CUNIT1": "Hz", "BUNIT": "mK"}
    fits.writeto(tmp_path / "sky.fits", 1e3 * np.array([2 * SKY, SKY]), fits.Header(axis))
    assert_reference(Spectrum.read(tmp_path / "sky.fits", spectrum=2))


def test_units_in_attributes_structures_and_scalars(tmp_path):
    with h5py.File(tmp_path / "sky.h5", "w") as file:
        file["night/freq"], file["night/err"] = FREQ, np.full(101, 20)
        file.create_dataset("night/T", data=SKY, compression="gzip", shuffle=True)
        file["night/err"].attrs["units"] = np.bytes_("mK")
        file["alias"] = h5py.SoftLink("/night/T")
    arrays = {"freq": FREQ, "T": SKY, "err": np.full(101, 20), "err_unit": "mK"}
    np.savez(tmp_path / "sky.npz", **arrays)
    scipy.io.savemat(tmp_path / "sky.mat", {"run": arrays}, do_compression=True)
    for name in ("sky.h5", "sky.npz", "sky.mat"):
        assert_reference(Spectrum.read(tmp_path / name), 0.02)


def test_pygsdata_flags(tmp_path):
    (path := tmp_path / "sky.gsh5").write_bytes((FILES / "pygsdata.gsh5").read_bytes())
    with h5py.File(path, "r+") as file:
        file["data/flags/rfi/flags"] = FREQ == 50
        file["data/nsamples"][..., 1] = 0
    spectrum = Spectrum.read(path)
    assert_reference(spectrum, rows=slice(2, None))
    assert spectrum.settings["lst"] == pytest.approx(11.5093, abs=1e-4)


def test_a_workbook_with_notes_and_a_sheet_for_each_night(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", 2024])
    for scale in (2, 1):
        sheet = book.create_sheet()
        for row in [("freq", "T [K]"), *zip(FREQ, scale * SKY, strict=True)]:
            sheet.append(row)
    book.save(tmp_path / "sky.xlsx")
    assert_reference(Spectrum.read(tmp_path / "sky.xlsx", spectrum=2))


def test_hdf5_never_leads_to_another_file(tmp_path):
    with h5py.File(other := tmp_path / "other.h5", "w") as file:
        file["T"] = SKY
    SKY.tofile(tmp_path / "raw")
    layout = h5py.VirtualLayout((101,), float)
    layout[:] = h5py.VirtualSource(other, "T", (101,))
    ways = [
        lambda file: file.update({"T": h5py.ExternalLink(other, "T")}),
        lambda file: file.update({"T": h5py.SoftLink("/z/T"), "z": h5py.ExternalLink(other, "/")}),
        lambda file: file.create_dataset("T", (101,), float, external=[(tmp_path / "raw", 0, 808)]),
        lambda file: file.create_virtual_dataset("T", layout),
    ]
    for way in ways:
        with h5py.File(tmp_path / "sky.h5", "w") as file:
            file["freq"] = FREQ
            way(file)
        assert "in another file, which is never opened" in problem(tmp_path / "sky.h5")


def test_the_unpacked_size_is_limited_in_every_format(tmp_path, monkeypatch):
    with (tmp_path / "sparse.csv").open("wb") as file:
        file.truncate(MAX_FILE + 1)
    with pytest.raises(ValueError, match="500 MB"):
        Spectrum.read(tmp_path / "sparse.csv")
    (folder := tmp_path / "packed").mkdir()
    monkeypatch.setattr("g21dash.spectrum.core.MAX_UNPACKED", limit := MAX_UNPACKED // 100)
    zeros = np.zeros(limit // 4)
    for suffix, packer in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        (folder / f"a.csv.{suffix}").write_bytes(packer.compress(zeros.tobytes()))
    with h5py.File(folder / "a.h5", "w") as file:
        file.create_dataset("T", (10**12,), float, compression="gzip")
    with h5py.File(folder / "understated.h5", "w") as file:
        small = file.create_dataset("T", (10,), float, compression="gzip")
        small.id.write_direct_chunk((0,), zlib.compress(zeros.tobytes()))
    scipy.io.savemat(folder / "a.mat", {"run": {"T": zeros}}, do_compression=True)
    scipy.io.savemat(stream := io.BytesIO(), {"run": {"T": np.ones((3, 7), object)}})
    (folder / "nested.mat").write_bytes(
        stream.getvalue().replace(struct.pack("ii", 3, 7), struct.pack("ii", 9999, 9999))
    )
    fits.CompImageHDU(zeros.reshape(100, -1).astype("i4")).writeto(folder / "a.fits")
    head = "# %ECSV 1.0\n# ---\n# datatype:\n# - {name: T, datatype: string, subtype: 'float64[1000000]'}\n"
    (folder / "a.ecsv").write_text(head + 'T\n""\n')
    far, long = openpyxl.Workbook(), openpyxl.Workbook()
    far.active["A1"], far.active["XFD100000"] = 1, 1
    far.save(folder / "far.xlsx")
    for i in range(30):
        long.active.append([f"{i}" + "x" * 30_000])
    long.save(folder / "long.xlsx")
    for path in folder.iterdir():
        assert path.stat().st_size < limit / 10
        assert "when unpacked: the limit is" in problem(path), path


def test_packing_that_nothing_bounds_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("g21dash.spectrum.core.MAX_UNPACKED", 64_000)
    book = zipfile.ZipFile(FILES / "excel.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_BZIP2) as archive:
        for name in book.namelist():
            archive.writestr(name, book.read(name))
    assert "not compressed as a .xlsx file is" in problem(tmp_path / "a.xlsx")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["freq"] = FREQ
        file.create_dataset("T", data=SKY, compression="lzf", shuffle=True, fletcher32=True)
    assert_reference(Spectrum.read(tmp_path / "a.h5"))
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file["T"].id.write_direct_chunk((0,), b"\0\0" + b"\xe0\xff\0" * 1000)  # 264,000 zeros
    assert "LZF chunk is too large" in problem(tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("T", data=SKY, scaleoffset=3)
    assert "a rare filter" in problem(tmp_path / "a.h5")


@pytest.mark.parametrize("name", ["excel.xlsx", "gzipped.csv.gz", "matlab.mat", "plain.h5", "table.fits"])
@pytest.mark.filterwarnings("ignore:File may have been truncated")
def test_a_file_that_is_cut_short_is_called_damaged(name):
    data = (FILES / name).read_bytes()
    assert "damaged" in preview(data[: len(data) * 3 // 4], name).problem
