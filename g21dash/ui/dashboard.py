"""The whole page for one visitor, and one live tab for a notebook."""

import gc
from collections.abc import Mapping
from functools import cache
from typing import Any

import panel as pn
from bokeh.settings import settings as bokeh_settings
from threadpoolctl import threadpool_limits

from g21dash import checks
from g21dash.paths import asset
from g21dash.ui import delivery, lessons, link
from g21dash.ui.banner import Banner
from g21dash.ui.batch import restructuring
from g21dash.ui.controls import Controls, button, setting
from g21dash.ui.layout import columns, stack
from g21dash.ui.sidebar import sidebar
from g21dash.ui.state import DEFAULTS, TABS, State, parse
from g21dash.ui.tabs.base import Tab
from g21dash.ui.tabs.explore import Explore
from g21dash.ui.tabs.ionosphere import Ionosphere
from g21dash.ui.tabs.recover import Recover
from g21dash.ui.tabs.results import Results
from g21dash.ui.tabs.sensitivity import Sensitivity
from g21dash.ui.tabs.train import Train
from g21dash.ui.visit import Visit

_PAGE, _THEME = asset("page.html"), asset("theme.css")
_PAGE_CSS = _THEME + asset("page.css")
_TABS = dict(zip(TABS, (Explore, Ionosphere, Sensitivity, Train, Results, Recover), strict=True))
_MOST_PROBLEMS = 8


class Dashboard:
    """Keeps the open tab in step with the state. `slots` hold each tab's view, once it has been opened."""

    def __init__(self, state: State) -> None:
        self.visit = Visit(state)
        self.banner = Banner(self.visit)
        self.slots = {name: stack(height="var(--tab-height, auto)") for name in TABS}
        self.tabs: dict[str, Tab] = {}
        self._follow()
        state.param.watch(self._follow, [*DEFAULTS, "dragging"], precedence=1)
        self.visit.runs.param.watch(self._follow, ["statuses", "uploaded"])

    def _follow(self, *_: Any) -> None:
        name = self.visit.state.tab
        if name not in self.tabs:
            restructuring()
            self.tabs[name] = _TABS[name](self.visit)
        self.tabs[name].follow()
        if not self.slots[name].objects:
            self.slots[name].objects = [self.tabs[name].view]


def open_link(query: Mapping[str, list[str]]) -> Dashboard:
    """The dashboard that a link describes. What cannot be used is named in a notice, and the rest applies."""
    settings, problems = link.decode(query)
    if settings.get("lesson"):
        try:
            step = lessons.load(settings["lesson"]).settings(settings.get("step", 1))
            settings = settings if "v" in query else step | settings  # a copied link already holds the whole state
        except ValueError as error:
            problems.append(str(error))
            settings |= {"lesson": "", "step": 1}
    dashboard = Dashboard(State(**settings))
    if problems:
        more = f" And {len(problems) - _MOST_PROBLEMS} more." * (len(problems) > _MOST_PROBLEMS)
        listed = " ".join(f"{problem.rstrip('.')}." for problem in problems[:_MOST_PROBLEMS])
        dashboard.visit.notice = ("warn", "Part of this link was ignored.", listed + more)
    return dashboard


class _Page(pn.Template):
    def server_doc(self, doc: Any = None, *args: Any, **options: Any) -> Any:
        doc = doc or pn.state.curdoc
        with doc.models.freeze():  # otherwise Bokeh walks through every model again for each root
            return super().server_doc(doc, *args, **options)

    def __repr__(self) -> str:
        return "g21dash"  # Panel asks each time that a root is added, and its own answer describes every component


@cache
def _tune_server() -> None:
    """Spare the server what would stall its visitors."""
    delivery.mend()
    threadpool_limits(1)  # the matrices are small, and BLAS threads that wait for a busy core slow a fit tenfold
    bokeh_settings.perform_document_validation.set_value(False)
    gc.collect()
    gc.freeze()  # Bokeh collects garbage for each closed session, and need not look through the libraries each time


def _look(state: State) -> dict[str, Any]:
    return state.pick("tab", "theme", "projector", "source", "method")


def build() -> pn.Template:
    """The page for the current request."""
    _tune_server()
    pn.extension()  # with none named, the page leaves out half a megabyte of table widgets
    arguments = pn.state.session_args.items()
    dashboard = open_link({name: [value.decode(errors="replace") for value in values] for name, values in arguments})
    state, browser = dashboard.visit.state, dashboard.visit.browser

    def publish(*_: Any) -> None:
        if not state.dragging:
            browser.param.update(look=_look(state), link=f"?{link.encode(state)}")

    publish()
    state.param.watch(publish, [*DEFAULTS, "dragging"])
    header = [
        setting("tab", kind="tabs"),
        setting("lesson", {"": "Lessons"} | lessons.titles(), dashboard.banner.open_lesson, shown=""),
        setting("projector", kind="toggle", states=[False, True]),
        setting("theme", kind="toggle", states=["light", "dark"]),
        button("Copy link", browser.copy_link, help="The link holds everything on this page but uploads."),
    ]
    roots = {
        "header": stack(
            Controls(state, header, look="header"), browser, gap="0", flex="1", width="auto", align_self="center"
        ),
        "sidebar": sidebar(state),
        "banner": dashboard.banner.view,
    }
    page = _Page(_PAGE, items=roots | dashboard.slots)
    for name, value in {"page_css": _PAGE_CSS, "look": _look(state), "tabs": TABS}.items():
        page.add_variable(name, value)
    return page


def notebook(tab: str = TABS[0], **settings: Any) -> pn.Row:
    """One live tab with the sliders, for Jupyter. `settings` are those of a link."""
    parsed = {checks.choice("setting", name, DEFAULTS): parse(name, value) for name, value in settings.items()}
    dashboard = Dashboard(State(tab=parse("tab", tab), **parsed))
    state = dashboard.visit.state
    view = stack(dashboard.banner.view, *dashboard.slots.values(), dashboard.visit.browser, gap="0")
    if state.tab not in ("Train", "Results"):
        view = columns(sidebar(state), view, widths="30.5em minmax(0, 1fr)")
    view.param.update(stylesheets=[_THEME], styles={k: v for k, v in view.styles.items() if k not in ("font", "color")})
    return view
