"""The whole page for one visitor, and one live tab for a notebook."""

from typing import Any

import panel as pn

from g21dash import checks
from g21dash.paths import asset
from g21dash.ui import lessons
from g21dash.ui.address import Address
from g21dash.ui.controls import Controls, button, setting
from g21dash.ui.layout import columns, stack
from g21dash.ui.parsing import parse
from g21dash.ui.session import Dashboard, open_link
from g21dash.ui.sidebar import Sidebar
from g21dash.ui.state import DEFAULTS, TABS, State
from g21dash.ui.tuning import tune_server

_PAGE, _THEME = asset("page.html"), asset("theme.css")
_PAGE_CSS = _THEME + asset("page.css")


class _Page(pn.Template):
    def server_doc(self, doc: Any = None, *args: Any, **options: Any) -> Any:
        doc = doc or pn.state.curdoc
        with doc.models.freeze():  # otherwise Bokeh walks through every model again for each root
            return super().server_doc(doc, *args, **options)

    def __repr__(self) -> str:
        return "g21dash"  # Panel asks each time that a root is added, and its own answer describes every component


def build() -> pn.Template:
    """The page for the current request."""
    tune_server()
    pn.extension()  # with none named, the page leaves out half a megabyte of table widgets
    arguments = pn.state.session_args.items()
    dashboard = open_link({name: [value.decode(errors="replace") for value in values] for name, values in arguments})
    state, browser = dashboard.visit.state, dashboard.visit.browser

    address = Address(state, browser)
    header = [
        setting("tab", kind="tabs"),
        setting("lesson", {"": "Lessons"} | lessons.titles(), dashboard.banner.open_lesson, shown=""),
        setting("projector", kind="toggle", states=[False, True]),
        setting("theme", kind="toggle", states=["light", "dark"]),
        button("Copy link", address.copy, help="The link holds everything on this page but uploads."),
    ]
    roots = {
        "header": stack(
            Controls(state, header, look="header"),
            browser,
            gap="0",
            flex="1 1 var(--header-basis, 0%)",
            width="auto",
            align_self="center",
        ),
        "sidebar": Sidebar(dashboard.visit).view,
        "banner": dashboard.banner.view,
    }
    page = _Page(_PAGE, items=roots | dashboard.slots)
    for name, value in {"page_css": _PAGE_CSS, "look": browser.look, "tabs": TABS}.items():
        page.add_variable(name, value)
    return page


def notebook(tab: str = TABS[0], **settings: Any) -> pn.Row:
    """One live tab with the sliders, for Jupyter. `settings` are those of a link."""
    parsed = {checks.choice("setting", name, DEFAULTS): parse(name, value) for name, value in settings.items()}
    dashboard = Dashboard(State(tab=parse("tab", tab), **parsed))
    state = dashboard.visit.state
    view = stack(dashboard.banner.view, *dashboard.slots.values(), dashboard.visit.browser, gap="0")
    if state.tab not in ("Train", "Results"):
        view = columns(Sidebar(dashboard.visit).view, view, widths="30.5em minmax(0, 1fr)")
    view.param.update(stylesheets=[_THEME], styles={k: v for k, v in view.styles.items() if k not in ("font", "color")})
    return view
