import re

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from g21dash import ForwardModel
from g21dash.physics.scene import Scene
from g21dash.records import spectrum_of
from g21dash.spectrum import MAX_BYTES
from tests.conftest import ROOT
from tests.harness import Server, Visitor


def upload(visitor, name, data):
    file = {"name": name, "mimeType": "text/plain", "buffer": data if isinstance(data, bytes) else data.encode()}
    visitor.page.locator('[name="spectrum file"]').set_input_files(file)


def test_the_sliders_spectrum_and_its_verdict(visit):
    visitor = visit("tab=Recover")
    visitor.sees("the signal survives its rivals")
    visitor.plots(3)
    assert b'"trusted": true' in visitor.download(lambda: visitor.field("Save…").select_option("result.json"))
    visitor.press("Run MCMC")
    visitor.press("Cancel chain 1")
    visitor.sees("Cancelled.")
    visitor.type("TEC", 12)
    visitor.sees("Not trusted.")
    visitor.sees("Parameters, which are not a measurement")
    visitor.field("source").select_option("1d")
    visitor.sees("Foreground first, then signal")


def test_a_students_own_file(visit, server):
    visitor = visit("tab=Recover&source=file&case=1b")
    upload(visitor, "big.csv", bytes(MAX_BYTES + 1))
    visitor.sees("the limit is 20 MB")

    model = ForwardModel.case("1b", band=(50, 150), channels=100)
    rows = np.c_[model.freq_mhz, model.observe(seed=0), 2 * model.spectrum()]
    text = "freq [MHz],<i>a</i> [K],b [K]\n" + "\n".join(",".join(map(repr, row)) for row in rows.tolist())
    upload(visitor, "<b>sky.csv", text)
    visitor.sees("<b>sky.csv was not read")
    visitor.field("temperature_column").select_option(label="<i>a</i> [K]")
    visitor.sees("never interpolated or padded")
    visitor.sees("the signal survives its rivals")
    expect(visit("tab=Recover&source=file").page.get_by_text("sky.csv")).to_have_count(0)

    visitor.sees("MCMC: Converged")
    visitor.press("Run MCMC")
    visitor.sees("Delete chain 1")
    visitor.page.reload()
    visitor.sees("MCMC: Converged")
    visitor.press("Train a network for this spectrum")
    visitor.sees("Network: Posterior mean", timeout=400)
    visitor.sees("the signal survives its rivals")


def export(case, seed=0, **options):
    return spectrum_of(Scene(ForwardModel.case(case, **options), {}, 1000, seed)).to_bytes(".csv")


def test_every_chain_stays_in_reach_and_a_reload_shows_no_older_file(visit, server):
    before = set(server.runs.glob("*/spectrum.npz"))
    visitor = visit("tab=Recover&source=file&priors=J_ref=fixed,J_z0=fixed,J_dz=fixed,X_z0=fixed,X_dz=fixed")
    upload(visitor, "first.csv", export("1b", channels=32))
    visitor.press("Run MCMC")
    visitor.sees("Delete chain 1")
    upload(visitor, "second.csv", export("1b", seed=1, channels=48))
    visitor.sees("Chain 1: case 1b, for first.csv. It has finished, but belongs to other settings")
    visitor.page.wait_for_function("() => !location.search.includes('chain=')")
    visitor.page.reload()
    visitor.sees("belongs to other settings")
    expect(visitor.page.get_by_text("channels from")).to_have_count(0)

    upload(visitor, "second.csv", export("1b", seed=1, channels=48))
    visitor.press("Run MCMC")
    visitor.sees("Delete chain 2")
    visitor.field("chosen_chain").select_option(index=1)
    visitor.press("Go back to chain 1")
    visitor.sees("first.csv, as stored with Chain 1")
    visitor.sees("for 32 channels")
    visitor.sees("MCMC: ")
    assert len(set(server.runs.glob("*/spectrum.npz")) - before) == 2
    link = visitor.page.url.partition("?")[2]
    visitor.press("Delete chain 1")
    visitor.press("Delete chain 2")
    expect(visitor.page.get_by_role("button", name="Delete chain")).to_have_count(0)
    assert set(server.runs.glob("*/spectrum.npz")) == before
    visitor.sees("for 32 channels")
    visit(link).sees("This link's chain is not on the server")


def test_a_chosen_network_is_used_only_with_its_own_settings(visit):
    visitor = visit("tab=Recover&source=file")
    upload(visitor, "sky.csv", export("1d"))
    visitor.field("recover_with").select_option("1d-wide")
    visitor.sees("TEC from 4 to 12")
    changes = {
        "It learned case 1d, and Case is 1c": lambda: visitor.field("case").select_option("1c"),
        "It learned with Conserve brightness off": lambda: visitor.field("conserve").check(),
        "It learned TEC=4:12, unlike Other priors": lambda: visitor.type("priors", "TEC=9:11"),
    }
    for reason, change in changes.items():
        change()
        visitor.sees(f"The network is not used. {reason}")
        visitor.press("Use the network's settings")
        visitor.sees("TEC from 4 to 12")
    visitor.field("case").select_option("1b")
    visitor.sees("The model is case 1b")
    visitor.field("temperature_unit").select_option("K")
    expect(visitor.field("temperature_unit")).not_to_contain_text("auto: K")
    visitor.sees("The model is case 1b")
    expect(visitor.field("case")).to_have_value("1b")


@pytest.mark.parametrize(("tab", "trusted"), [("Recover", "Trusted."), ("Ionosphere", "Trusted")])
def test_no_verdict_stays_while_a_slider_plays(visit, tab, trusted):
    visitor = visit(f"tab={tab}")
    verdict = visitor.page.get_by_text(trusted, exact=True).first
    expect(verdict).to_be_visible()
    visitor.press("Play TEC")
    visitor.sees("Pending")
    expect(visitor.field("TEC")).to_have_value(re.compile(r"^[2-9]\d"))  # beyond every network's range
    expect(verdict).to_be_hidden()
    visitor.press("Play TEC")
    visitor.sees("Not trusted")
    visitor.type("TEC", 10)
    expect(verdict).to_be_visible()
    expect(visitor.page.get_by_text("out of date")).to_have_count(0)


def test_edges(visit, edges_folder):
    visitor = visit("tab=Recover&source=file")
    upload(visitor, "figure1_plotdata.csv", (edges_folder / "figure1_plotdata.csv").read_bytes())
    visitor.sees("Opened on the EDGES-style fit")
    visitor.sees(re.compile(r"Not trusted. The best fit has a trough with a depth of 553 mK \(52\d to 58\d\) at 78.3"))
    visitor.sees("RMS 87.63 mK alone, 24.11 mK")
    visitor.sees("A (K)")
    expect(visitor.page.get_by_role("button", name=re.compile("Run MCMC|Train a network"))).to_have_count(0)
    visitor.field("fit_foreground").select_option("poly4")
    visitor.type("fit_from", 60)
    visitor.sees("17.63 mK")
    visitor.type("fit_to", "x")
    visitor.sees("The band's high end = ")


def checkers(server):
    children = [child for child in psutil.Process(server.process.pid).children() if child.status() != "zombie"]
    return [child for child in children if "g21dash.jobs.checker" in child.cmdline()]


@pytest.fixture
def quiet_server(tmp_path):
    """The shared server's workers may still be busy for pages that other tests have closed."""
    with Server(tmp_path, G21DASH_WORKERS="1") as server:
        yield server


def test_the_network_answers_at_once_and_a_killed_worker_leaves_nothing_green(browser, quiet_server):
    server = quiet_server
    visitor, stored = Visitor(browser, server, "tab=Recover"), set(server.runs.iterdir())
    visitor.sees("the signal survives its rivals")
    killed = visitor.page.get_by_text("the checks did not finish. The worker was killed")
    paused = checkers(server)
    try:
        for worker in paused:
            worker.suspend()
        visitor.type("T_z0", 10)
        visitor.sees("Pending. The network finds a trough")
        expect(visitor.page.locator(".message.good")).to_have_count(0)
        expect(visitor.page.get_by_role("button", name="Save…")).to_be_disabled()
    finally:
        for worker in paused:
            worker.kill()
    expect(killed).to_be_visible()
    expect(visitor.page.locator(".message.good")).to_have_count(0)
    visitor.sees("Network: Posterior mean")
    visitor.press("Check again")
    visitor.sees("the signal survives its rivals")
    assert set(server.runs.iterdir()) == stored
    assert visitor.faults == []
    visitor.close()


def test_a_comparison_shows_progress_holds_up_no_verdict_and_can_be_cancelled(visit):
    visitor = visit("tab=Recover&source=file&method=compare")
    upload(visitor, "sky.csv", (ROOT / "tests" / "data" / "spectra" / "ripple_no_signal.csv").read_bytes())
    visitor.sees("Priors: ")
    other = visit("tab=Recover")
    other.sees("the signal survives its rivals")
    visitor.press("Compare")
    visitor.sees(re.compile(r"[1-9]\d? of 54 fits"))
    other.type("J_ref", 60)
    other.sees("the true J_ref = 60 is outside its prior")
    visitor.press("Cancel")
    visitor.sees("The comparison was cancelled")

    visitor.press("Compare")
    visitor.sees("of 54 fits")
    for chip in ("linlog5", "poly6", "gaussian", "flattened-gaussian", "sky", "correlated"):
        visitor.press(chip)
    visitor.sees("The comparison was stopped")
    visitor.field("More…").select_option(label="svd6: Learned by SVD, 6")
    visitor.sees("Press Compare to start 4 fits")
    visitor.press("Compare")
    visitor.sees(re.compile(r"The evidence is highest for \w+, none, ripple"))
    visitor.plots(1)
    assert b'"svd6"' in visitor.download(lambda: visitor.field("Save…").select_option("comparison.json"))
    assert visitor.query["compare_foregrounds"] == ["edges5", "svd6"]


@pytest.mark.parametrize(("size", "group"), [((1366, 768), "signal"), ((390, 780), "signal"), ((390, 780), "rest")])
def test_no_label_of_the_corner_plot_is_clipped_or_overlaps(visit, size, group):
    visitor = visit(f"tab=Recover&corner={group}", size)
    visitor.sees("the signal survives its rivals")
    labels = """(corner) => [corner, ...corner.querySelectorAll(".ticks span, .name")]
        .map((element) => element.getBoundingClientRect()).map((r) => [r.left, r.top, r.right, r.bottom])"""
    frame, *boxes = np.array(visitor.page.locator(".corner").evaluate(labels))
    low, high = np.split(np.array(boxes), 2, axis=1)
    assert len(boxes) > 30
    assert frame[2] <= size[0]
    assert np.all((low >= frame[:2]) & (high <= frame[2:]))
    assert np.sum(np.all(np.minimum(high, high[:, None]) - np.maximum(low, low[:, None]) > 1, axis=-1)) == len(boxes)
