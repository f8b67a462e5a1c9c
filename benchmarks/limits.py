"""How long it takes to refuse what is past a stated limit."""

import gzip
import io
import zipfile

import h5py
import numpy as np

from benchmarks.common import heading, row, seconds
from g21dash import ForwardModel, Network, Spectrum, TrainingConfig
from g21dash.spectrum import MAX_BYTES, MAX_CHANNELS, MAX_UNPACKED, preview


def refused(action):
    def attempt():
        try:
            action()
        except ValueError:
            return
        raise AssertionError("It was accepted")

    return 1e3 * seconds(attempt, 5)


def upload(data, name):
    if problem := preview(data, name).problem:
        raise ValueError(problem)


def main():
    model = ForwardModel.case("1d")
    usual = Spectrum(model.freq_mhz, model.observe(seed=0)).to_bytes(".csv")
    baseline = 1e3 * seconds(lambda: Spectrum.from_bytes(usual, "sky.csv"))
    large, long, packed, network = bytes(MAX_BYTES + 1), b"50,2000\n" * 2 * MAX_CHANNELS, io.BytesIO(), io.BytesIO()
    np.savez_compressed(packed, freq_mhz=np.zeros(MAX_UNPACKED))
    with zipfile.ZipFile(network, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("network.json", "{}")
        archive.writestr("arrays.npz", bytes(2 * MAX_UNPACKED))
    zipped, sparse = gzip.compress(bytes(8 * MAX_UNPACKED), 1), io.BytesIO()
    with h5py.File(sparse, "w") as file:
        file.create_dataset("T", (10**12,), float, compression="gzip")
    actions = {
        "An upload of over 20 MB": lambda: upload(large, "sky.csv"),
        "An upload of gzip that unpacks to 512 MB": lambda: upload(zipped, "sky.csv.gz"),
        "HDF5 that unpacks to 8 TB": lambda: Spectrum.from_bytes(sparse.getvalue(), "sky.h5"),
        "400,000 rows": lambda: Spectrum.from_bytes(long, "sky.csv"),
        "A spectrum that unpacks to 512 MB": lambda: Spectrum.from_bytes(packed.getvalue(), "sky.npz"),
        "A network that unpacks to 128 MB": lambda: Network.from_zip(network.getvalue()),
        "10⁹ channels": lambda: ForwardModel.case("1d", channels=10**9),
        "10⁹ spectra": lambda: TrainingConfig(model, spectra=10**9),
        "10⁹ epochs": lambda: TrainingConfig(model, epochs=10**9),
        "1,000 layers": lambda: TrainingConfig(model, layers=[1024] * 1000),
    }
    heading("Baseline: reading 1,024 channels")
    for name, action in actions.items():
        row(name, refused(action), baseline, "ms")


if __name__ == "__main__":
    main()
