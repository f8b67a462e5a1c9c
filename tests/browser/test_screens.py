"""One plot on the whole page, projectors and phones."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_layout import CLIPPED

PHONE = (390, 780)


def box(visitor, selector):
    return visitor.page.locator(f"{selector}:visible").first.bounding_box()


def in_view(visitor, locator):
    """Whether a thing is whole between the banner and the docked slider."""
    found, section = locator.bounding_box(), box(visitor, "section")
    return section["y"] - 1 <= found["y"] and found["y"] + found["height"] <= section["y"] + section["height"] + 1


def test_one_plot_and_one_slider_fill_the_page_and_the_link(visit):
    visitor = visit()
    visitor.page.get_by_role("button", name="Enlarge").first.dblclick()
    visitor.field("slider").select_option("T_z0")
    visitor.until(lambda: visitor.query == {"v": ["2"], "plot": ["Explore.signal"], "slider": ["T_z0"]})
    visitor.page.reload()
    visitor.plots(1)
    expect(visitor.page.get_by_role("slider")).to_have_count(1)
    plot = box(visitor, ".bk-Canvas")
    assert plot["width"] * plot["height"] > 0.75 * 1366 * 768
    visitor.type("T_z0", 14)
    visitor.sees("Trough: −53 mK")
    visitor.page.keyboard.press("Escape")
    visitor.plots(6)
    expect(visitor.slider("TEC")).to_be_visible()
    assert "plot" not in visitor.query


def test_what_lies_below_the_fold_arrives_though_its_tab_is_left_at_once(visit):
    visitor = visit()
    visitor.plots(6)
    for name in ("Results", "Ionosphere", "Explore", "Results"):
        visitor.tab(name)
    expect(visitor.page.get_by_text("Reading the scores")).to_have_count(1)
    visitor.tab("Ionosphere")
    visitor.sees("Where a network stops working")


def test_the_corner_plot_fills_the_page_whole(visit):
    visitor = visit("tab=Recover")
    visitor.sees("the signal survives its rivals")
    visitor.page.locator(".card:has(.corner)").get_by_role("button", name="Enlarge").click()
    visitor.until(lambda: visitor.query.get("plot") == ["Recover.corner"])
    visitor.page.reload()
    expect(visitor.page.get_by_role("slider")).to_have_count(1)
    assert in_view(visitor, visitor.page.locator(".corner"))
    assert box(visitor, ".corner")["height"] > 0.65 * 768
    visitor.page.keyboard.press("Escape")
    expect(visitor.slider("TEC")).to_be_visible()


def test_an_enlarged_sky_keeps_its_dials_and_other_tabs_their_sidebar(visit):
    visitor = visit("tab=Telescope&plot=Telescope.overhead")
    visitor.sees("LST 17.0 h")
    visitor.page.locator('aside [name="lst"]').fill("3")
    visitor.page.keyboard.press("Enter")
    visitor.sees("LST 3.0 h")
    visitor.tab("Explore")
    expect(visitor.slider("TEC")).to_be_visible()


@pytest.mark.parametrize(
    ("size", "lesson"), [((1024, 768), "3-The-ionosphere"), ((1280, 720), "4-How-long-to-observe")]
)
def test_a_projector_leaves_most_of_the_screen_to_a_lessons_plots(visit, size, lesson):
    visitor = visit(f"projector=1&lesson={lesson}", size)
    visitor.plots(2)
    visitor.sees("Answer").click()
    visitor.until(lambda: box(visitor, "section")["height"] > size[1] / 2)
    assert box(visitor, "section")["width"] == size[0]
    assert box(visitor, "header")["height"] < 60
    assert box(visitor, ".bk-Canvas")["height"] > 200
    assert visitor.page.evaluate(CLIPPED) == []


def test_a_phone_has_the_slider_the_plot_and_the_words_in_view(visit):
    visitor = visit("lesson=1-Why-there-is-a-trough", PHONE, touch=True)
    visitor.plots(2)
    assert box(visitor, "header")["height"] < 50
    expect(visitor.sees("There is no starlight yet")).to_be_in_viewport(ratio=1)
    expect(visitor.page.get_by_role("slider")).to_be_in_viewport(ratio=1)
    assert in_view(visitor, visitor.page.locator(".card").first)
    assert visitor.page.evaluate(CLIPPED) == []

    visitor.press("Close")
    visitor.press("Mystery")
    score = visitor.sees("Your signal has χ² per channel")
    before = score.inner_text()
    visitor.slider("J_z0").tap(position={"x": 20, "y": 10})
    expect(score).not_to_have_text(before)
    assert in_view(visitor, visitor.page.locator(".card").first)
    visitor.press("All settings")
    expect(visitor.page.get_by_role("slider")).to_have_count(3)


def test_a_swipe_scrolls_and_never_zooms_even_after_a_mouse(visit):
    visitor = visit("", PHONE, touch=True)
    visitor.plots(2)
    plot, mouse = box(visitor, ".bk-Canvas"), visitor.page.mouse
    mouse.move(200, plot["y"] + 100, steps=3)
    expect(visitor.page.get_by_title("Box Zoom")).to_have_count(1)
    mouse.move(200, 5)
    touch = visitor.context.new_cdp_session(visitor.page)
    for step, kind in enumerate(["touchStart", *8 * ["touchMove"], "touchEnd"]):
        fingers = [] if kind == "touchEnd" else [{"x": 200 + 4 * step, "y": plot["y"] + 160 - 12 * step}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    visitor.until(lambda: box(visitor, ".bk-Canvas")["y"] < plot["y"] - 50, 20)
    assert visitor.of_plots("plot.x_range.start < 35 && plot.x_range.end > 200")[0]


def test_a_zoom_that_starts_slowly_during_a_play_reaches_the_link(visit):
    visitor = visit("lesson=1-Why-there-is-a-trough")
    visitor.plots(2)
    visitor.press("Play J_z0")
    visitor.zoom(hesitation_ms=500)
    visitor.until(lambda: len(visitor.query.get("zoom", ())) == 2, 30)


def test_the_taper_jumps_over_what_the_beam_refuses(visit):
    visitor = visit("tab=Telescope&channels=64")
    taper = visitor.slider("taper")
    for position, taken in ((8, "0"), (22, "30"), (40, "40"), (30, "30")):
        taper.fill(str(position))
        expect(visitor.field("taper")).to_have_value(taken)
    for key, taken in (("ArrowLeft", []), ("ArrowRight", ["30.0"])):
        taper.press(key)
        visitor.until(lambda taken=taken: visitor.query.get("taper", []) == taken)
    expect(visitor.page.get_by_text("is not allowed")).to_have_count(0)
