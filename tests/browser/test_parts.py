from playwright.sync_api import expect

from tests.ui.test_parts_on_the_page import FILE


def test_parts_are_chosen_behind_one_disclosure(visit):
    visitor = visit()
    visitor.sees("Sky and antenna (no CMB)")
    expect(visitor.page.get_by_role("slider")).to_have_count(14)
    visitor.press("Parts")
    visitor.sees("The paper's cases have no CMB")
    visitor.field("signal").select_option("gaussian")
    visitor.type("A", 0.3)
    visitor.sees("Trough: −300 mK")
    expect(visitor.page.get_by_text("Thermal history")).to_have_count(0)
    expect(visitor.field("cmb")).to_be_checked()
    visitor.field("cmb").click()
    visitor.press("Sinusoid")
    visitor.sees("What the instrument adds")
    visitor.press("night")
    expect(visitor.field("D_share")).to_have_value("0.00006")
    visitor.until(lambda: "D_share" in visitor.query)

    visitor.page.reload()
    expect(visitor.field("signal")).to_have_value("gaussian")
    expect(visitor.field("cmb")).not_to_be_checked()
    expect(visitor.slider("amplitude")).to_be_visible()
    visitor.field("case").select_option("1d")
    visitor.sees("Thermal history")
    expect(visitor.field("signal")).to_have_value("tanh")


def test_a_signal_from_a_file_lasts_until_a_reload(visit):
    visitor = visit("foreground=edges5")
    file = {"name": "<b>sim.csv", "mimeType": "text/csv", "buffer": FILE.encode()}
    visitor.page.locator('[name="signal file"]').set_input_files(file)
    visitor.type("scale", 2)
    visitor.sees("Trough: −400 mK")
    expect(visitor.field("signal").locator("option:checked")).to_have_text("<b>sim.csv")
    expect(visitor.field("fmax")).to_have_attribute("placeholder", "120.0")
    visitor.until(lambda: "scale" in visitor.query)
    visitor.page.reload()
    visitor.sees("choose the file again")
    expect(visitor.field("foreground")).to_have_value("edges5")
