import sys

import pytest

from tests.harness import TAB_PLOTS, Server, Visitor

# Everything that is cut off: axis labels longer than their plot, text wider than its box, boxes outside the window,
# and content that spills over what is below it.
CLIPPED = """() => {
    const found = [], pen = document.createElement("canvas").getContext("2d")
    for (const view of Bokeh.index.all_views()) {
        if (view.model.type !== "Plot" || !view.el.offsetWidth) continue
        const frame = view.frame.bbox
        if (frame.width < 60 || frame.height < 60) found.push(`a frame of ${frame.width} by ${frame.height}`)
        const sides = [["below", frame.hcenter, view.bbox.width], ["left", frame.vcenter, view.bbox.height]]
        for (const [side, middle, room] of sides) {
            const axis = view.model[side][0]
            pen.font = `${axis.axis_label_text_font_size} ${axis.axis_label_text_font}`
            const half = pen.measureText(axis.axis_label).width / 2
            if (!half || half > Math.min(middle, room - middle) + 1) found.push(`axis: ${axis.axis_label}`)
        }
    }
    const walk = (root) => {
        for (const node of root.querySelectorAll("*")) {
            if (node.shadowRoot) walk(node.shadowRoot)
            const isBox = node.matches("[class*=Row], [class*=HTML]") && node.getRootNode() !== document
            if (isBox && getComputedStyle(node).flexShrink === "0" && node.scrollHeight > node.clientHeight + 2)
                found.push(`${node.className}: ${node.scrollHeight} px in ${node.clientHeight}`)
            if (!node.matches("label, button, h3, input[type=text], section, .scroll")) continue
            const overflows = node.clientWidth && node.scrollWidth > node.clientWidth + 1
            if (node.checkVisibility() && (overflows || node.getBoundingClientRect().right > innerWidth))
                found.push(`${node.tagName}: ${node.value || node.textContent}`.slice(0, 60))
        }
    }
    walk(document)
    return found
}"""


@pytest.mark.parametrize(
    ("size", "query"),
    [((1366, 768), "case=1d"), ((1920, 1080), "case=2d&theme=dark"), ((1366, 768), "case=2d&projector=1")],
)
def test_every_tab_draws_with_nothing_clipped(visit, size, query):
    visitor = visit(query, size)
    clipped = {}
    for tab, count in TAB_PLOTS.items():
        visitor.tab(tab)
        visitor.plots(count)
        visitor.page.wait_for_timeout(300)
        clipped[tab] = visitor.page.evaluate(CLIPPED)
    assert len({tab.bounding_box()["y"] for tab in visitor.page.get_by_role("tab").all()}) == 1
    assert visitor.page.locator("header").bounding_box()["height"] < 70
    assert clipped == {tab: [] for tab in TAB_PLOTS}


def test_work_that_ends_before_the_page_is_drawn_still_arrives(visit):
    visitor = visit(None)
    visitor.page.add_init_script("""
        const send = WebSocket.prototype.send, late = new Promise((done) => setTimeout(done, 6000))
        let count = 0  // the first three frames ask for the page
        WebSocket.prototype.send = function(frame) {
            (++count > 3 ? late : Promise.resolve()).then(() => send.call(this, frame))
        }""")
    visitor.open("tab=Ionosphere")
    visitor.type("TEC", 60)
    visitor.plots(10)
    visitor.sees("Not trusted")


def test_the_serve_command_and_its_login_page(browser, tmp_path):
    with Server(tmp_path, [sys.executable, "-m", "g21dash", "serve", "--basic-auth", "hydrogen"]) as server:
        assert "http://127.0.0.1:" in server.log
        visitor = Visitor(browser, server, None)
        visitor.page.goto(f"{server.url}?T_z0=14")
        visitor.field("username").fill("student")
        visitor.type("password", "hydrogen")
        visitor.sees("Trough: −53 mK")
        assert visitor.faults == []
        visitor.close()
