import itertools
import sys

from playwright.sync_api import expect

from tests.harness import Server, Visitor

ALWAYS_CROWDED = "from g21dash.cli import main; from g21dash.ui import load; load._CROWDED = -1; main()"
DRAG = "(slider, value) => { slider.value = value; slider.dispatchEvent(new Event('input')) }"


def test_in_a_crowd_the_smooth_fit_is_veiled_and_then_catches_up(browser, visit, tmp_path):
    with Server(tmp_path, [sys.executable, "-c", ALWAYS_CROWDED, "serve"]) as server:
        visitor = Visitor(browser, server)
        visitor.plots(6)
        slider, veiled = visitor.page.get_by_role("slider", name="TEC", exact=True), visitor.page.locator(".pending")
        values = itertools.cycle((14, 15))

        def dragged():
            slider.evaluate(DRAG, next(values))
            return veiled.all_text_contents()

        (caption,) = visitor.until(dragged)
        assert "After a smooth fit" in caption
        slider.evaluate(DRAG, 20)
        alone = visit("TEC=20").sees("; noise ").text_content()
        assert alone not in caption
        visitor.sees(alone)
        expect(veiled).to_have_count(0)
        assert visitor.faults == []
        visitor.close()
