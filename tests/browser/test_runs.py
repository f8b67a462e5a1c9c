import re
import zipfile
from io import BytesIO

import psutil
from playwright.sync_api import expect

from tests.harness import Server, Visitor

SMALL = "tab=Train&channels=64&spectra=2000&layers=16&epochs=3"
LONG = "tab=Train&channels=64&spectra=5000&epochs=2000"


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
    visitor.press("See the results")
    visitor.sees("--spectra 2000")
    visitor.plots(15)
    assert visitor.of_plots("plot.renderers.at(-2).data_source.get_length()")[:13] == [400] * 13

    with visitor.page.expect_download() as saved:
        visitor.press("Download")
    assert re.fullmatch(r"network-1d-run-1-[0-9a-f]{6}\.zip", saved.value.suggested_filename)
    data = saved.value.path().read_bytes()
    assert "model.keras" in zipfile.ZipFile(BytesIO(data)).namelist()
    stranger = visit("tab=Results")
    expect(stranger.field("network")).not_to_contain_text("Run 1")
    upload = stranger.page.locator('[name="network file"]')
    upload.set_input_files({"name": "cut.zip", "mimeType": "application/zip", "buffer": data[:9000]})
    stranger.sees("not a whole g21dash network")
    upload.set_input_files({"name": "<b>mine.zip", "mimeType": "application/zip", "buffer": data})
    stranger.sees("--spectra 2000")
    expect(stranger.field("network")).to_contain_text("Uploaded: <b>mine.zip")

    visitor.tab("Train")
    visitor.press("Delete run 1")
    visitor.sees("Press Train")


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
    visitor.sees("Training: ")
    visitor.page.reload()
    visitor.sees("of 2,000")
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
        (arrays,) = tmp_path.glob("*/arrays.npz")
    arrays.write_bytes(arrays.read_bytes()[:500])
    with Server(tmp_path, port=server.port):
        visitor.open(query_of(visitor))
        visitor.sees("arrays.npz is cut short")
        visitor.plots(15)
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
