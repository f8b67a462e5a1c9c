"""One visitor's tabs, kept in step with the state."""

from collections.abc import Mapping
from typing import Any

from g21dash.ui import lessons, link
from g21dash.ui.banner import Banner
from g21dash.ui.batch import restructuring
from g21dash.ui.layout import stack
from g21dash.ui.state import DEFAULTS, TABS, State
from g21dash.ui.tabs.base import Tab
from g21dash.ui.tabs.explore import Explore
from g21dash.ui.tabs.ionosphere import Ionosphere
from g21dash.ui.tabs.recover import Recover
from g21dash.ui.tabs.results import Results
from g21dash.ui.tabs.sensitivity import Sensitivity
from g21dash.ui.tabs.telescope import Telescope
from g21dash.ui.tabs.train import Train
from g21dash.ui.visit import Visit

_TABS = dict(zip(TABS, (Explore, Telescope, Ionosphere, Sensitivity, Train, Results, Recover), strict=True))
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
        more = f" And {len(problems) - _MOST_PROBLEMS} more." if len(problems) > _MOST_PROBLEMS else ""
        listed = " ".join(f"{problem.rstrip('.')}." for problem in problems[:_MOST_PROBLEMS])
        dashboard.visit.notice = ("warn", "Part of this link was ignored.", listed + more)
    return dashboard
