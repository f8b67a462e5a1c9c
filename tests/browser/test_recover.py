from urllib.parse import parse_qs

import numpy as np
from playwright.sync_api import expect

from g21dash import ForwardModel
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
    visitor.press("Cancel the chain")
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

    link = visitor.page.url.partition("?")[2]
    stored = server.runs / parse_qs(link)["chain"][0]
    assert stored.exists()
    visitor.press("Delete the chain")
    expect(visitor.page.get_by_role("button", name="Delete the chain")).to_have_count(0)
    assert not stored.exists()
    visitor.sees("Trusted.")
    visit(link).sees("Choose a file")


def test_edges(visit, edges_folder):
    visitor = visit("tab=Recover&source=file&method=edges")
    upload(visitor, "figure1_plotdata.csv", (edges_folder / "figure1_plotdata.csv").read_bytes())
    visitor.sees("RMS 87.63 mK alone, 24.11 mK")
    visitor.field("foreground").select_option("poly4")
    visitor.type("fit_from", 60)
    visitor.sees("17.63 mK")
