import numpy as np
import pytest
from playwright.sync_api import expect

from g21dash import ForwardModel, Spectrum

CURVE = "Array.from(plot.renderers[0].data_source.data.y0 ?? [])"


def test_a_slider_moves_the_curve_and_the_link_and_keeps_the_zoom(visit):
    visitor = visit()
    page = visitor.page
    visitor.plots(6)
    frame = page.locator(".bk-Canvas").first.bounding_box()
    page.mouse.move(frame["x"] + 90, frame["y"] + 100, steps=8)
    expect(page.get_by_title("Reset")).to_be_visible()
    page.mouse.move(frame["x"] + 91, frame["y"] + 100)
    visitor.sees("Signal (mK):")
    page.mouse.down()
    page.mouse.move(frame["x"] + 200, frame["y"] + 160, steps=4)
    page.mouse.up()
    page.wait_for_timeout(500)
    zoomed = visitor.of_plots("[plot.x_range.start, plot.x_range.end]")
    assert zoomed == [zoomed[0]] * 6
    assert 35 < zoomed[0][0] < zoomed[0][1] < 200

    visitor.slider("T_z0").click()
    page.wait_for_url("**T_z0=*")
    value = float(visitor.field("T_z0").input_value())
    assert value == pytest.approx(13, abs=0.5)
    expected = 1e3 * ForwardModel.case("1d").signal(T_z0=value)
    visitor.sees(f"Trough: {expected.min():.0f} mK".replace("-", "−"))
    np.testing.assert_allclose(visitor.of_plots(CURVE)[0], expected, atol=1e-3)
    assert visitor.of_plots("[plot.x_range.start, plot.x_range.end]") == zoomed
    page.mouse.move(frame["x"] + 90, frame["y"] + 100)
    page.get_by_title("Reset").first.click()
    page.wait_for_timeout(500)
    assert visitor.of_plots("plot.x_range.start < 35 && plot.x_range.end > 200") == [True] * 6


def test_typed_values_the_keyboard_and_reset(visit):
    visitor = visit("T_z0=11&bogus=1")
    visitor.sees("'bogus' is not a setting")
    visitor.type("TEC", "lots")
    visitor.sees("Electrons TEC = 'lots' is not allowed: give a number from 0 to 100")
    visitor.type("TEC", 60)
    visitor.sees("Outside the training range: TEC")
    visitor.sees("Model not valid")
    visitor.slider("T_z0").press("ArrowRight")
    visitor.page.wait_for_url("**T_z0=11.1*")
    visitor.press("Reset")
    expect(visitor.field("TEC")).to_have_value("10")
    visitor.field("case").select_option("2a")
    expect(visitor.slider("f_star")).to_be_visible()
    expect(visitor.slider("TEC")).to_have_count(0)


def test_play_pins_and_exports(visit):
    visitor = visit("case=1b")
    label = "<img src=x onerror=alert(1)>"
    visitor.type("label", label)
    visitor.sees(label)
    visitor.press("Play T_z0")
    expect(visitor.page.get_by_text("Trough: −125 mK")).to_have_count(0)
    visitor.press("Play T_z0")
    visitor.page.wait_for_url("**T_z0=*")

    saved = visitor.download(lambda: visitor.field("Save…").select_option("Noisy spectrum (CSV)"))
    assert Spectrum.from_bytes(saved, "sky.csv").settings["values"]["T_z0"] == float(
        visitor.field("T_z0").input_value()
    )
    visitor.sees("About").click()
    visitor.sees("Neutral hydrogen absorbs")
    assert label.encode() in visitor.download(lambda: visitor.press("CSV"))
    assert visitor.download(lambda: visitor.press("PDF")).startswith(b"%PDF")
    visitor.field("seed").click()
    expect(visitor.page.get_by_text("Neutral hydrogen absorbs")).to_be_hidden()
    visit(visitor.page.url.partition("?")[2]).sees(label)


def test_without_ares_the_control_says_how_to_get_it(visit):
    visitor = visit("ares=true")
    visitor.sees("github.com/mirochaj/ares")
    visitor.plots(6)


def test_a_lesson(visit):
    visitor = visit()
    visitor.field("lesson").select_option(index=1)
    visitor.sees("Answer").click()
    visitor.sees("Collisions become too rare")
    visitor.press("Next")
    visitor.sees("Trough: −209 mK")
    expect(visitor.page.get_by_text("Scattering Lyman")).to_be_hidden()
    visitor.press("Close")
    visitor.sees("Trough: −125 mK")


def test_one_link_gives_a_class_the_same_mystery_and_separate_sliders(visit):
    first = visit()
    first.press("Mystery")
    first.page.wait_for_url("**mystery=*")
    second = visit(first.page.url.partition("?")[2])
    score = first.sees("(1 is a perfect match)").inner_text()
    second.sees(score)
    first.type("T_z0", 20)
    expect(first.page.get_by_text(score)).to_have_count(0)
    first.field("reveal").check()
    first.sees("Truth")
    second.sees(score)
    expect(second.page.get_by_text("Truth")).to_have_count(0)


def test_sensitivity_follows_the_sliders_and_the_chips(visit):
    visitor = visit("tab=Sensitivity&case=2d&focus=f_star")
    visitor.sees("never")
    visitor.sees("Exact degeneracy")
    visitor.press("f_esc")
    visitor.sees(": 320 h.")
    visitor.type("hours", 10)
    visitor.sees("In 10 h")
