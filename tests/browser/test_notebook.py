import re
import secrets
import sys

import nbformat

from tests.harness import ROOT, Server, Visitor

OFFLINE = [
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
RUN = """async ([cell, side]) => {
    jupyterapp.shell.currentWidget.content.activeCellIndex = cell
    await jupyterapp.commands.execute(`notebook:run-all-${side}`)
}"""


def test_the_example_notebook_has_live_tabs_in_jupyterlab(browser, tmp_path):
    notebook, token = nbformat.read(ROOT / "docs" / "example.ipynb", 4), secrets.token_hex()
    notebook.cells.append(nbformat.v4.new_code_cell('notebook("Train", channels=64, spectra=600, layers=8, epochs=2)'))
    nbformat.write(notebook, tmp_path / "example.ipynb")
    command = [sys.executable, "-m", "jupyterlab", "--allow-root", "--no-browser", "--ip", "127.0.0.1", *OFFLINE]
    command.append("--LabApp.expose_app_in_browser=True")
    private = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    with Server(tmp_path / "runs", command, tmp_path, app="api", JUPYTER_TOKEN=token, **private) as server:
        visitor = Visitor(browser, server, None, (1700, 2600))
        page = visitor.page
        page.goto(f"http://127.0.0.1:{server.port}/lab/tree/example.ipynb?token={token}")
        visitor.sees("(ipykernel) | Idle")
        live = next(i for i, cell in enumerate(notebook.cells) if cell.source.startswith("notebook("))
        page.evaluate(RUN, [live, "above"])
        visitor.sees("The best model leaves only noise")
        visitor.plots(1)
        page.wait_for_timeout(2000)
        # HoloViews itself shows what `.plot()` returns, and asks for style sheets that the plots do without.
        assert [
            fault for fault in visitor.faults if not re.search(r"cdn\.holoviz\.org/.*\.css|ERR_FAILED", fault)
        ] == []
        visitor.faults.clear()

        page.evaluate(RUN, [live, "below"])
        visitor.sees("Trough: −105 mK")
        visitor.sees("Press Train")

        visitor.type("T_z0", 14)
        visitor.sees("Trough: −53 mK")
        page.locator('[name="case"]').first.select_option("1d")
        visitor.sees("Antenna less sky")
        page.locator(".bk-Canvas").first.hover()
        page.get_by_title("Box Zoom").first.wait_for()
        visitor.press("Train")
        visitor.press("See the results")
        visitor.sees("--spectra 600")
        assert not page.get_by_text("Traceback").count()
        assert visitor.faults == []
        visitor.close()
