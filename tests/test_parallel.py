import threading

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from g21dash import ForwardModel, Spectrum, compare, fit, recover, recover_jointly
from g21dash.cli import main
from g21dash.inference.likelihood import Likelihood
from g21dash.parallel import in_rounds

MODEL = ForwardModel.build(band=(55, 110), channels=64, signal="gaussian", foreground="linlog3")
SPECTRUM = Spectrum(MODEL.freq_mhz, MODEL.observe(seed=0))
WAYS = {
    "recover": lambda _: recover(SPECTRUM, MODEL),
    "fit": lambda _: fit(SPECTRUM),
    "compare": lambda _: compare(SPECTRUM, ["linlog3"], ["gaussian"]),
    "joint": lambda _: recover_jointly([SPECTRUM, Spectrum(MODEL.freq_mhz, MODEL.observe(seed=1))], [MODEL, MODEL]),
    "command": lambda path: main(["recover", str(path), "--network", "none"]),
}


class Seen(BaseException):
    """Ends a fit at its first look at the data."""


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize("way", WAYS)
def test_a_fit_uses_one_thread_and_leaves_the_users_setting(way, monkeypatch, tmp_path):
    def misfit(*_):
        raise Seen(blas_threads())

    SPECTRUM.write(path := tmp_path / "sky.csv")
    monkeypatch.setattr(Likelihood, "misfit", misfit)
    with threadpool_limits(2):
        before = blas_threads()
        with pytest.raises(Seen) as seen:
            WAYS[way](path)
        assert (seen.value.args, blas_threads()) == (({1},), before)


@pytest.mark.parametrize(("count", "is_here"), [(4, True), (5, False)])
def test_a_few_calls_start_no_workers(count, is_here):
    with joblib.parallel_config("threading", n_jobs=2):
        threads = set(in_rounds([joblib.delayed(threading.get_ident)()] * count, per_worker=2, least=5))
    assert (threading.get_ident() in threads) == is_here
