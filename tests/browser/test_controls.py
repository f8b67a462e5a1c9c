"""Playing sliders, refused values, menus and buttons."""

import re

import pytest
from playwright.sync_api import expect

from g21dash import ForwardModel, forecast


def playing(visitor, name):
    return visitor.page.get_by_role("button", name=f"Play {name}", pressed=True)


def test_the_link_the_tab_and_copy_link_follow_a_playing_slider(visit):
    visitor = visit()
    page = visitor.page
    visitor.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visitor.press("Play T_z0")
    page.wait_for_url("**T_z0=*")
    first = visitor.query["T_z0"]
    visitor.until(lambda: visitor.query["T_z0"] != first)
    visitor.tab("Sensitivity")
    visitor.press("Copy link")
    visitor.sees("Link copied")
    assert re.match(rf"{visitor.server.url}\?.*T_z0=.*tab=Sensitivity", page.evaluate("navigator.clipboard.readText()"))
    expect(playing(visitor, "T_z0")).to_have_count(1)


def test_slow_work_follows_a_playing_slider_and_an_older_answer_is_faded(visit):
    visitor = visit("tab=Sensitivity&channels=64")
    visitor.sees("In 1,000 h")
    visitor.press("Play hours")
    current = visitor.page.locator(".prose:not(.pending)", has_text="the error is").element_handle
    box, seen = visitor.field("hours").element_handle(), set()

    def three_answers():
        text, hours = current().evaluate("(p, box) => [p.isConnected && p.textContent, box.value]", box)
        if text and (stated := float(re.search(r"In (\S+) h", text)[1].replace(",", ""))) == float(hours):
            sigma = forecast(ForwardModel.case("1d", channels=64), stated).sigma["T_z0"]
            assert f"the error is ±{sigma:.2g};" in text
            seen.add(stated)
        return len(seen) == 3

    visitor.until(three_answers)
    expect(visitor.page.locator(".prose.pending")).to_have_count(1)
    visitor.press("Play hours")
    expect(visitor.page.locator(".pending")).to_have_count(0)


def test_a_slider_that_is_held_still_gets_its_answer(visit):
    visitor = visit("tab=Sensitivity&channels=64")
    visitor.sees("In 1,000 h")
    visitor.slider("hours").hover(position={"x": 1, "y": 8})
    visitor.page.mouse.down()
    visitor.sees("In 0.1 h")
    visitor.page.wait_for_url("**hours=0.1*")


@pytest.mark.parametrize("stop", ["Reset", "lesson"])
def test_reset_and_lessons_stop_the_play_and_clear_the_zoom(visit, stop):
    visitor = visit("case=1a&zoom=Explore.frequency~60~90")
    visitor.plots(2)
    assert visitor.of_plots("[plot.x_range.start, plot.x_range.end]") == [[60, 90]] * 2
    visitor.press("Play X_z0")
    visitor.page.wait_for_url("**X_z0=*")
    visitor.press("Reset") if stop == "Reset" else visitor.field("lesson").select_option(index=1)
    expect(playing(visitor, "X_z0")).to_have_count(0)
    expect(visitor.field("X_z0")).to_have_value("8.68")
    visitor.until(lambda: not {"X_z0", "zoom"} & visitor.query.keys())
    assert visitor.of_plots("plot.x_range.start < 35 && plot.x_range.end > 200") == [True] * 2


@pytest.mark.parametrize("stop", ["Reset", "Next"])
def test_of_play_and_a_reset_the_later_click_wins_however_late_the_server_answers(visit, stop):
    visitor = visit("lesson=1-Why-there-is-a-trough")
    play, reset = (
        visitor.page.get_by_role("button", name=name, exact=True).element_handle() for name in ("Play X_z0", stop)
    )
    click_both = "(buttons) => buttons.forEach((button) => button.click())"
    visitor.page.evaluate(click_both, [reset, play])
    seen = set()
    visitor.until(lambda: seen.add(visitor.field("X_z0").input_value()) or len(seen) > 5, timeout=30)
    expect(playing(visitor, "X_z0")).to_have_count(1)
    visitor.press("Play X_z0")
    reset = visitor.page.get_by_role("button", name=stop, exact=True).element_handle()
    visitor.page.evaluate(click_both, [play, reset])
    expect(playing(visitor, "X_z0")).to_have_count(0)


def test_a_refused_value_goes_with_reset_or_applies_once_it_is_valid(visit):
    visitor = visit("case=2d&fmax=33")
    errors = visitor.page.locator(".error:visible")
    visitor.field("case").select_option("1d")
    expect(visitor.slider("T_z0")).to_be_visible()
    expect(visitor.field("fmin")).to_have_value("27.8")
    visitor.type("fmin", 50)
    visitor.sees("A band from 50 to 33 MHz is not allowed")
    visitor.type("fmax", 100)
    visitor.page.wait_for_url("**fmin=50*")
    expect(errors).to_have_count(0)

    visitor.type("hours", "20,000")
    expect(visitor.field("hours")).to_have_value("20000")
    visitor.type("seed", -1)
    visitor.sees("Noise seed = -1 is not allowed")
    visitor.type("T_z0", 99)
    expect(errors).to_have_count(2)
    visitor.press("Reset")
    expect(errors).to_have_count(0)
    expect(visitor.field("seed")).to_have_value("0")
    expect(visitor.field("T_z0")).to_have_value("9.77")


def test_keys_move_through_a_menu_and_only_enter_picks(visit):
    visitor = visit("case=1a")
    saved, menu, lessons = [], visitor.field("Save…"), visitor.field("lesson")
    visitor.page.on("download", lambda download: saved.append(download.suggested_filename))
    for key in ("ArrowDown", "Escape", "ArrowDown", "ArrowDown", "ArrowDown"):
        menu.press(key)
    assert visitor.download(lambda: menu.press("Enter")).startswith(b"from g21dash")
    assert saved == ["spectrum.py"]
    expect(menu).to_have_value("")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        lessons.press(key)
    visitor.sees("How far the foreground outshines it, 1 of 3")
    visitor.page.get_by_role("button", name="Next").dblclick()
    visitor.sees("3 of 3")

    for key in ("Space", "ArrowDown", "Enter"):  # the open list
        lessons.press(key)
    visitor.sees("Why there is a trough, 1 of 4")
    for open_list in (lambda: menu.press("Space"), menu.click):
        open_list()
        for key in ("ArrowDown", "Escape"):
            visitor.page.keyboard.press(key)
        expect(menu).to_have_value("")
    visitor.download(lambda: menu.select_option("Python script"))
    assert saved == ["spectrum.py"] * 2


def test_the_mystery_shows_only_its_own_controls_and_hides_a_new_answer(visit):
    visitor = visit("mystery=1&reveal=true")
    visitor.sees("Truth")
    expect(visitor.page.get_by_role("slider")).to_have_count(7)
    expect(visitor.field("case").locator("option")).to_have_text(["tanh", "physical"])
    visitor.type("mystery", 2)
    expect(visitor.field("reveal")).not_to_be_checked()
    expect(visitor.page.get_by_text("Truth")).to_have_count(0)
    visitor.press("Leave the mystery")
    expect(visitor.slider("TEC")).to_be_visible()
