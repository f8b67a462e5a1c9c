"""Every step loads, and every number that a lesson states is computed again here."""

import re

import numpy as np
import pytest

from g21dash import Network, forecast
from g21dash.analysis.omissions import forecast_without
from g21dash.networks.config import QUICK, TrainingConfig
from g21dash.networks.metrics import LEVELS, rms
from g21dash.paper.scoreboard import Scoreboard
from g21dash.physics import causes
from g21dash.physics.cases import PRACTICAL_PRIORS
from g21dash.physics.drift import drift_scan
from g21dash.physics.parts import FOREGROUNDS
from g21dash.ui import lessons, link
from g21dash.ui.session import open_link
from g21dash.ui.state import MODEL, State
from g21dash.ui.tabs.train import config_of

NAMES = list(lessons.titles())
REST = ["a0", "a1", "a2", "a3", "TEC", "T_e"]


class Step:
    def __init__(self, lesson, number):
        loaded = lessons.load(NAMES[lesson - 1])
        self.state = State(**loaded.settings(number))
        self.scene = link.scene_of(self.state)
        self.parts, self.freq = self.scene.parts, self.scene.model.freq_mhz
        self.pinned = link.unpin(self.state.pin[0])[1] if self.state.pin else None
        step = loaded.steps[number - 1]
        self.text = f"{step.look} {step.question} {step.answer}"

    def stated(self, pattern):
        return float(re.search(pattern.replace("#", r"([\d,.]*\d)"), self.text)[1].replace(",", ""))

    def hours(self, share, fixed=(), priors=None):
        name, values, model = self.state.focus, self.state.values, self.scene.model
        model = model.with_priors(model.own(priors or {}))
        return forecast(model, fixed=fixed, **values).hours_needed(name, share * values[name])

    def leaves(self, cause, **settings):
        """The RMS in mK that five terms leave of one cause, with some settings replaced."""
        scene = link.scene_of(State(**self.state.pick(*MODEL) | settings))
        return 1e3 * rms(causes.residuals(scene, FOREGROUNDS["linlog5"])[cause])

    def swing(self, site):
        """The brightest over the faintest of a day's antenna temperatures at 75 MHz."""
        scene = link.scene_of(State(**self.state.pick(*MODEL) | {"site": site}))
        freq, scan = drift_scan(scene.model, scene.values)
        day = scan[:, np.abs(freq - 75).argmin()]
        return day.max() / day.min()

    def bias_in_sigmas(self):
        model = self.scene.model.with_priors(self.scene.model.own(PRACTICAL_PRIORS))
        found = forecast_without(model, self.state.left_out, **self.state.values)
        return abs(found.bias()[self.state.focus]) / found.sigma[self.state.focus]


def noise_mk(scene):
    return 1e3 * rms(scene.model.noise(scene.parts.antenna, scene.hours))


def sky_change(step):
    return np.interp(80, step.freq, step.parts.sky - step.pinned.parts.sky)


def board(method):
    table = Scoreboard.bundled().summary()
    row = next(row for row in table.rows if row[0] == "1d")
    return next(value for title, value in zip(table.header, row, strict=True) if method in title)


ABOUT = [
    (1, 2, "depth of # mK", lambda s: -s.scene.trough[1]),
    (1, 3, "stops at # mK", lambda s: -s.scene.trough[1]),
    (1, 3, "at # MHz", lambda s: s.scene.trough[0]),
    (1, 4, "# mK here", lambda s: -s.scene.trough[1]),
    (1, 4, "against # mK", lambda s: -s.pinned.trough[1]),
    (2, 1, "About # times", lambda s: -s.parts.foreground[s.parts.signal.argmin()] / s.parts.signal.min()),
    (2, 2, "raised by #", lambda s: s.state.a0 - s.pinned.values["a0"]),
    (2, 2, "By # K", sky_change),
    (2, 2, "is # times", lambda s: -sky_change(s) / s.parts.signal.min()),
    (3, 1, "is # K", lambda s: s.parts.refraction[0]),
    (3, 2, "about # MHz", lambda s: s.freq[(s.parts.excess > 0).argmax()]),
    (3, 3, "from # mK", lambda s: 1e3 * rms(s.pinned.leftover)),
    (3, 3, "to # K", lambda s: rms(s.scene.leftover)),
    (4, 1, "is # mK", lambda s: noise_mk(s.scene)),
    (4, 1, "and # mK", lambda s: noise_mk(s.pinned)),
    (4, 2, "About # h", lambda s: s.hours(0.1)),
    (4, 2, "becomes # h", lambda s: s.hours(0.01)),
    (4, 3, "about # h", lambda s: s.hours(0.1)),
    (4, 3, "and # h", lambda s: s.hours(0.1, REST)),
    (4, 4, "about # h", lambda s: s.hours(0.1, ["f_esc"])),
    (3, 3, "starts at # MHz", lambda s: s.freq[0]),
    (3, 5, "it leaves # mK", lambda s: s.leaves("ionosphere")),
    (3, 5, "signal leaves # mK", lambda s: s.leaves("signal")),
    (3, 5, "beam leaves # mK", lambda s: s.leaves("beam")),
    (4, 2, "in practice # h", lambda s: s.hours(0.1, priors=PRACTICAL_PRIORS)),
    (4, 3, "it is # h", lambda s: s.hours(0.1, priors=PRACTICAL_PRIORS)),
    (4, 5, "About # h", lambda s: s.hours(0.1, priors=PRACTICAL_PRIORS)),
    (4, 5, "and # h", lambda s: s.hours(0.01, priors=PRACTICAL_PRIORS)),
    (4, 6, "is # times", Step.bias_in_sigmas),
    (8, 1, "leaves # mK", lambda s: s.leaves("beam")),
    (8, 1, "only # mK", lambda s: s.leaves("signal")),
    (8, 2, "leaves # mK", lambda s: s.leaves("beam")),
    (8, 2, "signal's # mK", lambda s: s.leaves("signal")),
    (8, 3, "trough of # mK", lambda s: -s.scene.trough[1]),
    (9, 1, "parts in #", lambda s: 4 / s.state.reflection),
    (9, 1, "along # m", lambda s: s.state.cable),
    (9, 1, "leaves # mK", lambda s: s.leaves("ripple")),
    (9, 1, "only # mK", lambda s: s.leaves("signal")),
    (9, 2, "up to # K", lambda s: np.abs(s.parts.effects["gain"]).max()),
    (9, 2, "yet leaves # mK", lambda s: s.leaves("gain")),
    (9, 2, "it leaves # mK", lambda s: s.leaves("ripple")),
    (9, 3, "from # MHz", lambda s: s.freq[s.parts.effects["rfi"] > 0][0]),
    (9, 3, "leave # K", lambda s: s.leaves("rfi") / 1e3),
    (9, 4, "the # channels", lambda s: s.state.channels - s.freq.size),
    (10, 1, "leaves # mK", lambda s: s.leaves("beam")),
    (10, 1, "and # mK", lambda s: s.leaves("beam", lst=s.stated("at # h"))),
    (10, 2, "only # mK", lambda s: s.leaves("beam")),
    (10, 2, "by #%", lambda s: round(100 * (s.swing("mist") - 1))),
    (10, 2, "factor of #", lambda s: s.swing("edges")),
    (10, 3, "leaves # mK", lambda s: s.leaves("ionosphere")),
    (10, 3, "and # mK", lambda s: s.leaves("ionosphere", month="december", activity="quiet")),
    (10, 4, "leaves # mK", lambda s: s.leaves("beam")),
    (10, 4, "signal # mK", lambda s: s.leaves("signal")),
    (6, 3, "limit is about #", lambda s: board("Forecast")),
]
COVERED = [100 * shares[LEVELS.index(0.68)] for shares in Network.pretrained("1d").scores.coverage.values()]
UNDER = [
    (1, 1, "within # mK", lambda s: 1e3 * np.abs(s.parts.signal[s.freq > 60]).max()),
    (5, 4, "below #", lambda s: Network.pretrained("1d").scores.r2["T_e"]),
    (5, 5, "and #%", lambda s: max(COVERED)),
    (6, 2, "below #", lambda s: board("recipe, independent")),
    (6, 3, "within #", lambda s: abs(board("Forecast") - board("Pretrained"))),
]
OVER = [
    (5, 5, "between #%", lambda s: min(COVERED)),
    (6, 1, "above #", lambda s: min(row[3] for row in Scoreboard.bundled().tables()[0].rows if row[0] == "1d")),
    (6, 3, "over #", lambda s: board("co-varying")),
]


@pytest.mark.parametrize(("lesson", "number", "pattern", "measure"), ABOUT + UNDER + OVER)
def test_numerical_claims(lesson, number, pattern, measure):
    step, claim = Step(lesson, number), (lesson, number, pattern, measure)
    stated, measured = step.stated(pattern), measure(step)
    if claim in ABOUT:
        assert measured == pytest.approx(stated, rel=0.025)
    else:
        assert (measured < stated) == (claim in UNDER)


def test_the_descent_is_the_quick_preset():
    config = config_of(Step(5, 2).state)
    assert config == TrainingConfig(config.model, **QUICK)


@pytest.mark.parametrize("name", NAMES)
def test_every_step_loads(name):
    dashboard = open_link({"theme": ["dark"], "T_e": ["900"]})
    state = dashboard.visit.state
    for number, step in enumerate(lessons.load(name).steps, 1):
        dashboard.banner.open_lesson(name, number)
        assert (dashboard.visit.notice, state.step, state.theme) == (None, number, "dark")
        assert state.pick(*step.settings) == step.settings
    dashboard.banner.open_lesson("")
    assert (state.lesson, state.T_e, state.tab) == ("", 900, "Explore")


def test_a_lecturers_own_file(tmp_path, monkeypatch):
    monkeypatch.setattr(lessons, "FOLDER", tmp_path)
    text = (
        "# Mine\n\n##One\n**STATE:** http://host/app?v=1&TEC=30\n\nlook : Here\n- Question: Why?\nAnswer: Be-\ncause\n"
    )
    (tmp_path / "Ann's lesson.TXT").write_text(text, "utf-8-sig", newline="\r\n")
    (tmp_path / "broken.md").write_text(text.replace("TEC=30", "TEC=300"))
    assert lessons.load("Ann's lesson").steps == [lessons.Step("One", {"TEC": 30}, "Here", "Why?", "Be- cause")]
    assert open_link({"lesson": ["Ann's lesson"]}).visit.state.TEC == 30
    assert re.search("broken.md.*'One'.*TEC = 300", open_link({"lesson": ["broken"]}).visit.notice[2])
