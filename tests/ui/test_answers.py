"""What the page says of runs, networks and recoveries is so for the case on screen."""

import re
import shutil
from dataclasses import replace

import pytest

from g21dash import ForwardModel, Network, TrainingConfig
from g21dash.jobs import store
from g21dash.networks.network import PRETRAINED, TELESCOPES
from g21dash.paper import weather
from g21dash.paper.scoreboard import Scoreboard
from g21dash.physics.cases import CASES
from g21dash.physics.varying import Weather
from g21dash.plots.ionosphere import breakdown, histogram
from g21dash.ui import experiment, networks, score_notes
from g21dash.ui.session import open_link
from g21dash.ui.state import State
from tests.conftest import ROOT

VERSION_1 = ROOT / "tests" / "data" / "version-1"


def text_of(view):
    return re.sub(
        "<[^>]+>", "", " ".join(part.object for part in view.select() if isinstance(getattr(part, "object", None), str))
    )


def press(view, label):
    """Send what a button sends, whether or not it is disabled, and return the refusal if there is one."""
    (controls,) = [c for c in view.select() if any(f["name"] == label for f in getattr(c, "fields", ()))]
    controls._handle_msg({"name": label})
    return controls.errors.get(label)


def reading(network):
    return re.sub("<[^>]+>", "", " ".join(score_notes.notes(network)))


def stored(runs_folder, name, digit):
    shutil.copytree(VERSION_1 / name, runs_folder / (digit * 24))
    return digit * 24


def test_runs_with_no_stored_name_keep_one(runs_folder):
    ids = [stored(runs_folder, "tuned", "a"), stored(runs_folder, "paper", "b")]
    runs = open_link({"tab": ["Train"], "run": ids}).visit.runs
    assert [runs.title(run_id) for run_id in ids] == ["Run aaaaaa", "Run bbbbbb"]
    runs.delete(ids[0])
    assert runs.label(ids[1]).startswith("Run bbbbbb: 1b paper (modified), 16 channels")


def test_a_chain_with_no_stored_settings_opens_and_stays_in_reach(runs_folder):
    chain = stored(runs_folder, "chain", "c")
    page = open_link({"tab": ["Recover"], "chain": [chain]})
    view, state = page.tabs["Recover"].view, page.visit.state
    assert "belongs to other settings" in text_of(view)
    assert press(view, "Go back to chain cccccc") is None
    assert "MCMC: " in text_of(view)
    reloaded = open_link(
        {name: [str(value)] for name, value in state.pick("tab", "source", "case", "priors", "chain").items()}
    )
    assert "MCMC: " in text_of(reloaded.tabs["Recover"].view)
    reloaded.visit.runs.set_chain("")
    assert press(reloaded.tabs["Recover"].view, "Delete chain cccccc") is None
    assert not list(runs_folder.iterdir())


def test_every_failure_gives_its_reason_and_a_damaged_run_can_be_deleted():
    settings = TrainingConfig(ForwardModel.case("1d")).to_dict()
    runs = [store.Run.create("train", given, {}, store.Origin(1)) for given in (settings, settings, {})]
    for run, reason in zip(runs, ("It diverged.", "Cancelled.", "Out of memory."), strict=True):
        (run.folder / store.FAILURE).write_text(reason)
    page = open_link({"tab": ["Train"], "run": [run.id for run in runs]})
    view = page.tabs["Train"].view
    assert re.findall(r"failed\. ([\w ]+)\.", text_of(view)) == ["Out of memory", "It diverged"]
    assert press(view, f"Delete run 1 ({runs[2].id[:6]})") is None
    assert not runs[2].folder.exists()


@pytest.mark.parametrize("tab", ["Train", "Results"])
def test_a_network_that_is_cut_short_is_said_to_be(tab, runs_folder):
    run_id = stored(runs_folder, "tuned", "a")
    arrays = runs_folder / run_id / "arrays.npz"
    arrays.write_bytes(arrays.read_bytes()[:500])
    shown = open_link({"tab": [tab], "run": [run_id], "network": [run_id]}).tabs[tab]
    assert "arrays.npz is cut short" in text_of(shown.view)
    assert shown.grids[0].plots


def test_each_download_has_its_own_name_and_is_never_another_network(runs_folder, monkeypatch):
    ids = [stored(runs_folder, "tuned", "a"), stored(runs_folder, "tuned", "b")]
    stopped = store.Run.create("train", store.Run.find(ids[0]).settings, {})
    page, names = open_link({"tab": ["Results"], "run": [*ids, stopped.id], "network": [stopped.id]}), []
    monkeypatch.setattr(page.visit, "download", lambda name, _: names.append(name))
    assert "has no network" in press(page.tabs["Results"].view, "Download")
    for key in (*ids, *PRETRAINED):
        networks.download(page.visit, key)
    assert len(set(names)) == len(names) == 2 + len(PRETRAINED)


@pytest.mark.parametrize("label", ["Run MCMC", "Save…"])
def test_the_server_refuses_an_answer_to_other_settings(label, runs_folder):
    page = open_link({"tab": ["Recover"]})
    page.visit.state.assign(TEC=99, dragging=True)
    view = page.tabs["Recover"].view
    assert "Trusted" not in text_of(view)
    assert "settings have changed" in press(view, label)
    assert not runs_folder.exists()


@pytest.mark.parametrize("tab", ["Train", "Recover"])
def test_the_page_says_at_what_value_a_parameter_is_held(tab):
    page = open_link({"tab": [tab], "case": ["1b"], "priors": ["a3=fixed"], "a3": ["0.03"]})
    held = experiment.model_to_train(page.visit.state).fiducial["a3"]
    assert f"a3 = {held:g}" in text_of(page.tabs[tab].view)
    page.visit.state.assign(a3=0.02898)
    assert "value: a3 = 0.02898." in text_of(page.tabs[tab].view)


def test_a_network_of_another_case_can_be_tried_on_the_sliders():
    text = text_of(open_link({"tab": ["Recover"], "case": ["1d"], "recover_with": ["1b"]}).tabs["Recover"].view)
    assert "The model is case 1b" in text
    assert "Not trusted" in text


def test_priors_survive_being_written_as_text():
    model = ForwardModel.case("1d", priors={"TEC": (4.123456789, 12), "a3": None})
    assert experiment.model_to_train(State(priors=experiment.priors_text(model))).inputs == model.inputs


def test_a_shortfall_against_a_forecast_is_said_to_be_that():
    network = Network.pretrained("edges")
    worse = replace(network, scores=replace(network.scores, r2=network.scores.r2 | {"A": 0.5}))
    assert re.search(r"falls short.* A 0\.50 against.*local forecast", reading(worse))


@pytest.mark.parametrize("name", [name for name in PRETRAINED if name not in TELESCOPES])
def test_no_pretrained_network_of_a_case_is_said_to_fall_short(name):
    text = reading(Network.pretrained(name))
    assert "falls short" not in text
    assert ("only with co-varying" in text) == (name not in ("1a", "1d-wide"))
    assert ("f_star is low" in text) == name.startswith("2")


@pytest.mark.parametrize("case", CASES)
def test_the_scoreboard_gives_a_pretrained_networks_own_scores(case):
    assert Scoreboard.bundled().r2(case, "pretrained") == Network.pretrained(case).scores.r2


def test_a_short_training_is_blamed_before_the_physics(small_run):
    text = reading(Network.load(small_run))
    most = Network.pretrained("1d").config.spectra
    assert re.search(f"falls short.*4,000 spectra for 8 epochs; the pretrained 1d network had {most:,}", text)
    assert "The paper's figures are for other spectra" in text


def test_a_fixed_parameter_is_not_blamed():
    network = Network.pretrained("2b")
    config = replace(network.config, model=ForwardModel.case("2b", channels=64, priors={"f_star": None}), hours=0.01)
    text = reading(replace(network, estimator=replace(network.estimator, config=config)))
    assert "f_esc (limit about" in text
    assert "uncertainty of f_star" not in text


def test_a_value_that_is_only_the_priors_is_called_so():
    series = Weather.uniform(10, 800, 1)
    trial = weather.trial(Network.pretrained("1d"), series, {})
    assert "T_e" in trial.prior_only
    assert not {"TEC", "T_z0", "a0"} & set(trial.prior_only)
    assert trial.recovered["T_e"].high - trial.recovered["T_e"].low > 9
    assert [len(histogram(series, name, {"1d": trial}).series) for name in ("TEC", "T_e")] == [3, 2]
    assert re.search(
        r"T_e \(K\)[\d. ]+\([\d.]+ to [\d.]+\)prior only",
        text_of(open_link({"tab": ["Ionosphere"]}).tabs["Ionosphere"].view),
    )


@pytest.mark.parametrize("case", ["1d", "2d"])
def test_the_plot_marks_exactly_the_trials_that_the_table_does_not_trust(case):
    network, values = Network.pretrained(case), {"TEC": 10.0, "T_e": 800.0}
    _, *marks = breakdown({"1d": weather.sweep(network, values)}).series
    doubted = [p for p in weather.PERCENTS if weather.trial(network, Weather.uniform(10, 800, p), values).doubts]
    assert sorted(x for series in marks for x in series.x) == doubted
    assert 0 < len(doubted) < len(weather.PERCENTS)
