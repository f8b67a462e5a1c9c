import re
import zipfile
from io import BytesIO

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from g21dash import Network
from tests.harness import Server, Visitor

SMALL = "tab=Train&channels=64&spectra=2000&layers=16&epochs=3"
LONG = "tab=Train&channels=64&spectra=20000&layers=16&epochs=5000"
ON_SCREEN = """([x, y]) => {
    const isFirst = (view) => view.repainted && view.model.below[0].axis_label.includes("fx_fxh")
    const view = [...Bokeh.index.all_views()].find(isFirst), {left, top} = view.el.getBoundingClientRect()
    return [left + view.frame.x_scale.compute(x), top + view.frame.y_scale.compute(y)]
}"""


def query_of(visitor):
    return visitor.page.url.partition("?")[2]


def test_train_see_download_and_upload(visit, tmp_path):
    visitor = visit(SMALL)
    visitor.type("epochs", 0)
    visitor.press("Train")
    visitor.sees("Correct Epochs first")
    visitor.type("epochs", 3)
    visitor.press("Train")
    visitor.sees("left.")
    visitor.sees("After epoch 3: mean R²")
    visitor.sees("See the results")
    visitor.slider("Epoch").press("Home")
    visitor.sees("Untrained: mean R²")
    visitor.field("beside").select_option("edges")
    visitor.until(lambda: "beside" in visitor.query)
    visitor.page.reload()
    visitor.sees("Run 1: rebuilt signal")
    visitor.sees("Pretrained edges: rebuilt signal")
    expect(visitor.page.get_by_text("Untrained: mean R²")).to_have_count(2)
    visitor.press("Replay")
    visitor.sees(f"After epoch {Network.pretrained('edges').config.epochs}: mean R²")
    visitor.until(lambda: "epoch" not in visitor.query)

    visitor.press("See the results")
    visitor.sees("--spectra 2000")
    visitor.plots(15)
    assert visitor.of_plots("plot.renderers.at(-2).data_source.get_length()").count(400) == 13

    with visitor.page.expect_download() as saved:
        visitor.press("Download")
    assert re.fullmatch(r"network-1d-run-1-[0-9a-f]{6}\.zip", saved.value.suggested_filename)
    data = saved.value.path().read_bytes()
    assert "model.keras" in zipfile.ZipFile(BytesIO(data)).namelist()
    stranger = visit("tab=Results")
    expect(stranger.field("network")).not_to_contain_text("Run 1")
    upload = stranger.page.locator('[name="network file"]')
    upload.set_input_files({"name": "cut.zip", "mimeType": "application/zip", "buffer": data[:9000]})
    stranger.sees("damaged or is not a network file")
    upload.set_input_files({"name": "<b>mine.zip", "mimeType": "application/zip", "buffer": data})
    stranger.sees("--spectra 2000")
    expect(stranger.field("network")).to_contain_text("Uploaded: <b>mine.zip")

    visitor.tab("Train")
    visitor.press("Delete run 1")
    visitor.sees("Press Train")


def test_a_click_on_a_point_opens_its_spectrum(visit):
    visitor, network = visit("tab=Results&network=2a"), Network.pretrained("2a")
    visitor.plots(7)
    truth, guess = network.examples[:2, :, 0]
    index = int(np.abs(guess - truth).argmax())  # the point that stands most apart
    visitor.page.mouse.click(*visitor.page.evaluate(ON_SCREEN, [truth[index], guess[index]]))
    visitor.until(lambda: visitor.query.get("tab") == ["Recover"])
    assert visitor.query["recover_with"] == ["2a"]
    for p, scaled in zip(network.model.parameters, network.examples[0, index], strict=False):
        assert float(visitor.query[p.name][0]) == pytest.approx(p.from_scale(scaled))


def test_runs_keep_their_names_and_say_how_they_differ(visit, server):
    visitor, asked = visit(LONG), []
    visitor.page.on("dialog", lambda dialog: asked.append(dialog.message))
    before = set(server.runs.iterdir())
    visitor.page.get_by_role("button", name="Train", exact=True).dblclick()
    visitor.sees("Run 1: 1d tuned, 64 channels.")
    visitor.tab("Results")
    visitor.sees("Run 1 has no network yet")
    expect(visitor.page.get_by_role("button", name="Download")).to_be_disabled()
    assert len(set(server.runs.iterdir()) - before) == 1

    visitor.tab("Train")
    visitor.type("hours", 10)
    visitor.type("priors", "TEC=4:12")
    visitor.press("Train")
    visitor.sees("Run 2: 1d tuned, 10 h, 64 channels, TEC=4:12.")
    visitor.press("Cancel run 1")
    visitor.press("Cancel run 2")
    expect(visitor.page.get_by_role("cell", name="Cancelled")).to_have_count(2)
    visitor.field("chosen_train").select_option(label="Run 1: 1d tuned, 64 channels")
    visitor.press("Delete run 1")
    expect(visitor.page.get_by_role("cell", name="Run 1")).to_have_count(0)
    assert asked == ["Delete Run 1 (1d tuned, 64 channels) and its network for good?"]
    visitor.page.wait_for_function("() => new URLSearchParams(location.search).getAll('run').length === 1")
    visitor.page.reload()
    visitor.sees("Run 2: 1d tuned, 10 h")


def test_the_papers_recipe_does_not_keep_quicks_sizes(visit):
    visitor = visit("tab=Train&channels=64")
    visitor.press("Quick")
    expect(visitor.field("gaussians")).to_have_value("2")
    visitor.press("Cancel run 1")
    visitor.type("epochs", 30)
    visitor.field("recipe").select_option("paper")
    expect(visitor.field("spectra")).to_have_value("")
    expect(visitor.field("layers")).to_have_value("")
    expect(visitor.field("epochs")).to_have_value("30")
    visitor.press("Train")
    visitor.sees("Run 2: 1d paper (modified)")
    visitor.sees("32-16 sigmoid")
    visitor.sees("See the results")


def test_a_reload_finds_the_run_and_sliders_stay_live(visit):
    visitor = visit(LONG)
    visitor.press("Train")
    visitor.sees("After epoch")
    visitor.page.reload()
    visitor.sees("Run 1: R² by parameter")
    visitor.sees("of 5,000")
    visitor.tab("Explore")
    visitor.type("J_ref", 0)
    visitor.sees("Outside the training range")
    expect(visit("tab=Train").page.get_by_text("Cancel")).to_have_count(0)
    visitor.tab("Train")
    visitor.press("Cancel run 1")
    visitor.sees("Cancelled.")


def test_a_killed_server_leaves_no_worker_and_loses_no_finished_run(browser, tmp_path):
    with Server(tmp_path) as server:
        visitor = Visitor(browser, server, SMALL)
        visitor.press("Train")
        visitor.sees("See the results")
        visitor.type("spectra", 20000)
        visitor.type("epochs", 5000)
        visitor.press("Train")
        visitor.sees("Cancel run 2")
        workers = psutil.Process(server.process.pid).children(recursive=True)
        assert workers
    psutil.wait_procs(workers, timeout=10)
    assert not [worker for worker in workers if worker.is_running() and worker.status() != "zombie"]
    visitor.sees("The connection to the server was lost")

    with Server(tmp_path, port=server.port):
        visitor.open(query_of(visitor))
        visitor.sees("The server stopped before this run finished")
        expect(visitor.page.get_by_role("button", name="See the results")).to_have_count(0)
        visitor.field("chosen_train").select_option(index=1)
        visitor.press("See the results")
        visitor.sees("--epochs 3")
    visitor.close()


def test_a_dropped_connection_is_announced_and_the_page_comes_back(visit):
    visitor = visit()
    page = visitor.page
    page.add_init_script("WebSocket = class extends WebSocket { constructor(...a) { window.socket = super(...a) } }")
    visitor.open("")
    visitor.type("T_z0", 14)
    visitor.sees("Trough: −53 mK")
    page.evaluate("socket.close()")
    visitor.sees("The connection to the server was lost")
    with page.expect_navigation():
        page.get_by_role("link", name="Reload the page").click()
    visitor.sees("Trough: −53 mK")
    visitor.type("T_z0", 9.77)
    visitor.sees("Trough: −125 mK")
    visitor.faults[:] = [fault for fault in visitor.faults if "connect" not in fault]
