import re

import numpy as np
import pytest
from playwright.sync_api import expect

from g21dash import ForwardModel
from g21dash.physics.scene import Scene
from g21dash.records import spectrum_of
from g21dash.spectrum import MAX_BYTES


def upload(visitor, name, data):
    file = {"name": name, "mimeType": "text/plain", "buffer": data if isinstance(data, bytes) else data.encode()}
    visitor.page.locator('[name="spectrum file"]').set_input_files(file)


def test_the_sliders_spectrum_and_its_verdict(visit):
    visitor = visit("tab=Recover")
    visitor.sees("Trusted.")
    visitor.plots(4)
    assert b'"trusted": true' in visitor.download(lambda: visitor.field("Save…").select_option("result.json"))
    visitor.press("Run MCMC")
    visitor.press("Cancel chain 1")
    visitor.sees("Cancelled.")
    visitor.type("TEC", 12)
    visitor.sees("Not trusted.")
    expect(visitor.page.get_by_text("T_z0 (z)")).to_be_hidden()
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
    visitor.sees("Trusted.")
    expect(visit("tab=Recover&source=file").page.get_by_text("sky.csv")).to_have_count(0)

    visitor.press("Run MCMC")
    visitor.sees("MCMC: Converged")
    visitor.page.reload()
    visitor.sees("MCMC: Converged")
    visitor.press("Train a network for this spectrum")
    visitor.sees("Network: Posterior mean", timeout=400)
    visitor.sees("Trusted.")


def export(case, seed=0, **options):
    return spectrum_of(Scene(ForwardModel.case(case, **options), {}, 1000, seed)).to_bytes(".csv")


def test_every_chain_stays_in_reach_and_a_reload_shows_no_older_file(visit, server):
    before = set(server.runs.glob("*/spectrum.npz"))
    visitor = visit("tab=Recover&source=file&priors=J_ref=fixed,J_z0=fixed,J_dz=fixed,X_z0=fixed,X_dz=fixed")
    upload(visitor, "first.csv", export("1b", channels=32))
    visitor.press("Run MCMC")
    visitor.sees("MCMC: ")
    upload(visitor, "second.csv", export("1b", seed=1, channels=48))
    visitor.sees("Chain 1: case 1b, for first.csv. It has finished, but belongs to other settings")
    visitor.page.wait_for_function("() => !location.search.includes('chain=')")
    visitor.page.reload()
    visitor.sees("belongs to other settings")
    expect(visitor.page.get_by_text("channels from")).to_have_count(0)

    upload(visitor, "second.csv", export("1b", seed=1, channels=48))
    visitor.press("Run MCMC")
    visitor.sees("MCMC: ")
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
    visitor = visit("tab=Recover&source=file&method=edges")
    upload(visitor, "figure1_plotdata.csv", (edges_folder / "figure1_plotdata.csv").read_bytes())
    visitor.sees("RMS 87.63 mK alone, 24.11 mK")
    visitor.field("foreground").select_option("poly4")
    visitor.type("fit_from", 60)
    visitor.sees("17.63 mK")
