"""The Telescope tab in a browser."""

from tests.browser.test_layout import CLIPPED
from tests.ui.test_telescope import TROUGH, cos2_table

# A sum over each plot's image, and over its first line after that.
SUMS = """plot.renderers.slice(0, 3).map(({data_source: {data}}) => Object.values(data)
    .flatMap((column) => column[0]?.length > 9 ? [...column[0]] : [...column])
    .filter(Number.isFinite).reduce((a, b) => a + b, 0))"""


def test_the_sky_turns_the_beam_breathes_and_one_click_uses_the_telescope(visit):
    visitor = visit()
    visitor.plots(6)
    visitor.tab("Telescope")
    visitor.plots(3)
    (sky, _, beam), (scan, now, _), _ = visitor.of_plots(SUMS)
    visitor.press("Play lst")
    visitor.until(lambda: 0 < float(visitor.query.get("lst", [17])[0]) < 10)  # it goes on past 24 h, and never back
    visitor.press("Play lst")
    turned = visitor.of_plots(SUMS)
    assert (turned[0][0] != sky, turned[0][2] == beam, turned[1][0] == scan, turned[1][1] != now) == (True,) * 4
    visitor.type("view_mhz", 100)
    visitor.until(lambda: visitor.of_plots(SUMS)[0][2] != beam)
    visitor.zoom(1)
    visitor.until(lambda: "zoom" in visitor.query)

    visitor.page.get_by_role("button", name="Use this telescope everywhere").dblclick()
    visitor.sees("Go back to case 1d")
    visitor.tab("Explore")
    visitor.until(lambda: visitor.of_plots("plot.x_range.end")[:1] == [100])
    visitor.field("case").select_option("1d")
    visitor.until(lambda: "telescope" not in visitor.query)


def test_a_phone_fits_the_tab_and_takes_a_beam(visit):
    visitor = visit("tab=Telescope&theme=dark", (390, 780))
    visitor.plots(3)
    assert visitor.page.evaluate(CLIPPED) == []
    file = {"name": "feko.npz", "mimeType": "application/octet-stream", "buffer": cos2_table()}
    visitor.page.locator('[name="beam file"]').set_input_files(file)
    visitor.sees("The beam is your own table.")
    visitor.page.reload()
    visitor.sees("A link cannot hold a beam")
    visitor.plots(3)


def test_several_times_are_fitted_in_a_worker(visit):
    visitor = visit(f"{TROUGH}&effects=beam&lst=2.5&times=2&tab=Recover")
    visitor.sees("2 times together find a depth")
    visitor.plots(2)
