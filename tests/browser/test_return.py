"""What a visitor finds again after a reload, a lesson, or a day away."""

import shutil

import pytest
from playwright.sync_api import expect

LONG = "tab=Train&channels=64&spectra=5000&layers=8&epochs=5000"
VIEWS = "[plot.x_range, plot.y_range, ...Object.values(plot.extra_y_ranges)].flatMap((r) => [r.start, r.end])"


def test_a_zoom_is_in_the_link_and_in_saved_figures(visit):
    visitor = visit("case=1a")
    visitor.plots(2)
    visitor.zoom(1)
    visitor.until(lambda: len(visitor.query.get("zoom", ())) == 3)
    views = visitor.of_plots(VIEWS)
    other = visit(visitor.page.url.partition("?")[2])
    other.plots(2)
    assert other.of_plots(VIEWS) == [pytest.approx(view, rel=1e-3) for view in views]

    other.sees("About").click()
    assert b"<!-- 200 -->" not in other.download(lambda: other.press("SVG"))
    other.press("Reset")
    other.until(lambda: "zoom" not in other.query)
    other.sees("About").click()
    assert b"<!-- 200 -->" in other.download(lambda: other.press("SVG"))

    visitor.page.locator('[title="Reset"]:visible').click()
    visitor.until(lambda: "zoom" not in visitor.query)


def test_pins_outlast_a_lesson_and_a_reload(visit):
    visitor = visit("case=1a&T_z0=12")
    visitor.field("label").fill("Mine")
    visitor.field("T_dz").click()
    visitor.press("Pin")
    visitor.sees("Mine")
    expect(visitor.field("label")).to_have_value("")
    visitor.field("lesson").select_option(index=1)
    visitor.sees("No trough in this band")
    visitor.type("label", "In class")
    visitor.page.wait_for_url("**pin=In*")
    visitor.page.reload()
    visitor.press("Close")
    visitor.sees("Mine")
    visitor.sees("In class")
    expect(visitor.field("T_z0")).to_have_value("12")


def test_the_plain_address_finds_the_runs_started_in_this_browser(visit, server):
    def remembered():
        return {key.split()[-1] for key in visitor.page.evaluate("Object.keys(localStorage)") if "g21dash" in key}

    def train(person):
        person.open(LONG)
        person.page.get_by_role("button", name="Train", exact=True).dblclick()
        person.page.wait_for_url("**run=*")
        (run_id,) = person.query["run"]
        return run_id

    visitor, lecturer = visit(None), visit(None)
    own, shared = train(visitor), train(lecturer)
    offered = visitor.field("network").locator("option")
    visitor.open(f"tab=Results&run={shared}")
    for run_id in (own, shared):
        expect(offered.and_(visitor.page.locator(f'[value="{run_id}"]'))).to_have_count(1)
    assert (remembered(), visitor.query["run"]) == ({own}, [shared])  # a copied link does not give the own run away

    visitor.open("")
    visitor.tab("Results")
    visitor.field("network").select_option(own)
    visitor.page.wait_for_url(f"**run={own}*")

    visitor.tab("Train")
    for person in (lecturer, visitor):
        person.press("Cancel run 1")
        person.sees("Cancelled")
    shutil.rmtree(server.runs / own)
    visitor.open("")
    visitor.page.wait_for_function("!Object.keys(localStorage).some((key) => key.startsWith('g21dash'))")
    expect(visitor.page.locator(".message:visible")).to_have_count(0)
