import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from g21dash import Spectrum, records
from g21dash.physics.cases import CASES
from g21dash.plots import printing
from g21dash.plots.explore import Panels
from g21dash.plots.palette import colour
from g21dash.plots.results import losses
from g21dash.plots.tables import plot_csv
from g21dash.ui import link
from g21dash.ui.session import open_link
from g21dash.ui.state import SLIDERS, TABS, State

SCENES = st.fixed_dictionaries(
    {"case": st.sampled_from(list(CASES)), "channels": st.integers(16, 200), "conserve": st.booleans()}
    | {name: st.floats(*p.slider) for name, p in SLIDERS.items()}
).map(lambda values: link.scene_of(State(**values)))


def table(plot):
    return list(csv.reader(io.StringIO(plot_csv(plot).decode())))[2:]


@given(SCENES)
def test_the_script_rebuilds_the_spectrum_exactly(scene):
    found = {"print": lambda *_, **__: None}
    exec(records.script(scene), found)
    np.testing.assert_array_equal(found["observed"], scene.observed)


@given(SCENES, st.sampled_from([".csv", ".npz"]))
def test_a_saved_spectrum_reads_back_equal(scene, suffix):
    spectrum = records.spectrum_of(scene)
    assert Spectrum.from_bytes(spectrum.to_bytes(suffix), f"sky{suffix}") == spectrum


@given(SCENES)
def test_a_plots_csv_holds_every_digit(scene):
    header, *rows = table(Panels(scene).signal())
    assert header[:2] == ["Frequency (MHz)", "Signal: Brightness (mK)"]
    assert [float(row[1]) for row in rows] == (1e3 * scene.parts.signal).tolist()


@pytest.mark.parametrize("label", ["=1+1", "+x", " -x", "@x", r"$\bad{$"])
def test_a_label_stays_text_in_exports(label):
    scene = link.scene_of(State())
    plot = Panels(scene, [(label, scene)]).signal()
    assert table(plot)[0][1].removeprefix("'").startswith(label)
    assert table(plot)[0][1].strip()[0] not in "=+-@"
    assert printing.figure([plot], "pdf").startswith(b"%PDF")


def ink(plot, name):
    """Where a figure's pixels have a palette colour."""
    pixels = imread(io.BytesIO(printing.figure([plot], "png")))[..., :3]
    return np.abs(pixels - to_rgb(colour(name))).max(axis=-1) < 0.02


def test_the_shaded_band_hides_no_curve():
    plot = Panels(link.scene_of(State(TEC=60, fmax=50))).refraction()
    assert plot.invalid_below > 50
    assert ink(plot, "refraction").sum() > 1000
    assert b"Model not valid" in printing.figure([plot], "svg")


def test_the_right_axis_is_printed_on_the_right():
    svg = printing.figure([Panels(link.scene_of(State())).thermal()], "svg").decode()
    labels = ("Temperature (K)", "Frequency (MHz)", "0.4", "Ionised fraction")
    across = [float(re.search(rf"<!-- {re.escape(text)} -->\s*<g [^>]*translate\(([\d.]+)", svg)[1]) for text in labels]
    assert across == sorted(across)


def test_an_untrusted_plot_says_so_in_its_exports():
    plot = open_link({"tab": ["Recover"], "TEC": ["12"]}).tabs["Recover"].grids[0].plots[0]
    assert b"Not trusted" in plot_csv(plot)
    assert b"Not trusted" in printing.figure([plot], "svg")


@pytest.mark.parametrize("tab", TABS)
def test_every_plot_of_every_tab_exports(tab):
    view = open_link({"tab": [tab], "spread": ["1"]}).tabs[tab]
    plots = {plot.key: plot for grid in view.grids for plot in grid.plots}
    assert plots
    for plot in plots.values():
        assert len(table(plot)) > 2
    assert printing.figure(list(plots.values()), "svg", columns=2).count(b'<g id="axes_') >= len(plots)


def test_a_wild_epoch_is_marked_in_the_figure_and_kept_in_the_table():
    plot = losses({"": [(4, 3), (1e6, 2), (1, 1.5)]})
    training, _, marks = plot.series
    assert [axis.tolist() for axis in plot.path(training)] == [[1, 3], [4, 1]]
    assert marks.x.tolist() == [2]
    assert plot.y_extent()[1] < 5
    assert b"2.0,1000000.0,2.0" in plot_csv(plot)
