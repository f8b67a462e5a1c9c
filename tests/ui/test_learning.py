"""The Train tab's replay, and the panels, the click and the ladder of Results."""

import json
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import parse_qs

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import r2_score

from g21dash import ForwardModel, Network, TrainingConfig, train
from g21dash.jobs import queue, store
from g21dash.jobs.status import Status
from g21dash.networks.network import PRETRAINED, TELESCOPES
from g21dash.paper.scoreboard import LADDER, Scoreboard
from g21dash.plots import learning, printing, results
from g21dash.plots.tables import plot_csv
from g21dash.ui import examples, link, question
from g21dash.ui.player import Player
from g21dash.ui.preparing import Prepared
from g21dash.ui.session import open_link
from g21dash.ui.state import State
from g21dash.ui.visit import Visit
from tests.ui.test_answers import stored, text_of


def opened(query):
    return open_link(parse_qs(query))


def plots(page):
    return {plot.title: plot for grid in page.tabs[page.visit.state.tab].grids for plot in grid.plots}


def test_the_replay_moves_every_plot_and_only_its_rest_enters_the_link():
    page, network = opened("tab=Train&network=reach&scattered=nu0"), Network.pretrained("reach")
    (player,), state = page.tabs["Train"].view.select(Player), page.visit.state
    scores = []
    for frame, passing, linked in ((0, True, None), (3, False, 3), (16, False, None)):
        player.receive({"frame": frame, "passing": passing})
        scatter, bars, signal, loss = plots(page).values()
        points = scatter.series[0]
        scores.append(r2_score(points.x, points.y))
        assert bars.series[0].y[1, 1] == pytest.approx(scores[-1], abs=0.03)
        np.testing.assert_allclose(signal.series[-1].y, 1e3 * network.model.thinned(128).signal(), atol=1e-3)
        assert loss.series[1].y.tolist() == network.history[:frame, 1].tolist()
        assert state.epoch == linked
    assert scores[0] < 0.05 < 0.9 < scores[1] < scores[2]
    low, high = next(p.prior for p in network.model.parameters if p.name == "nu0")
    assert low <= points.x.min() < points.x.max() <= high
    assert printing.figure(list(plots(page).values()), "svg")


def test_a_live_run_is_read_once_an_epoch_and_watches_the_sliders(monkeypatch):
    whole, now, reads = Network.pretrained("edges"), [Status("queued", place=1)], []
    monkeypatch.setattr(queue, "shared", lambda: SimpleNamespace(submit=store.Run.create, status=lambda _: now[0]))
    page = opened("tab=Train&A=0.3")
    runs, state = page.visit.runs, page.visit.state
    state.assign(TEC=30)
    state.network = runs.train(whole.config)
    watched = json.loads((runs[state.network].folder / store.WATCHED).read_bytes())
    assert (watched["A"], watched["TEC"]) == (0.3, 10)
    assert all(card.pending for card in page.tabs["Train"].grids[0].cards)

    def so_far(_):
        reads.append(end := now[0].done + 1)
        growing = ("epochs", "r2", "predicted", "signal_k")
        return replace(whole.replay, **{name: getattr(whole.replay, name)[:end] for name in growing})

    monkeypatch.setattr(store.Run, "replay", property(so_far))
    for done, left in ((0, None), (1, 9), (1, 8), (5, 7)):
        losses = tuple(map(tuple, whole.history[:done]))
        now[0] = Status("running", stage="Training", done=done, total=16, seconds_left=left, losses=losses)
        runs.poll()
        assert plots(page)["Run 1: rebuilt signal"].note.startswith(f"After epoch {done}:" if done else "Untrained")
    assert reads == [1, 2, 6]


def test_an_old_network_has_its_loss_beside_anothers_replay(runs_folder):
    page = opened(f"tab=Train&run={stored(runs_folder, 'tuned', 'a')}&beside=edges")
    assert list(plots(page))[:3] == [
        "Run aaaaaa: loss",
        "Pretrained edges: loss",
        "Pretrained edges: predictions",
    ]
    assert "has no replay" in text_of(page.tabs["Train"].view)


def test_point_estimates_with_no_free_signal_have_no_rebuilt_one():
    model = ForwardModel.build(signal="none", foreground="linlog3", channels=16)
    network = train(TrainingConfig(model, "paper", spectra=60, epochs=40))
    run = learning.Learning("Mine", network.config, network.replay, network.history)
    shown = learning.at_epoch(run, 30, {})
    assert list(shown) == ["tightening", "climbing", "loss"]
    assert shown["tightening"].note.startswith(f"After epoch {max(e for e in run.epochs if e <= 30)}:")
    assert all(plot_csv(plot) for plot in shown.values())


@given(st.integers(2, 40), st.integers(3, 7))
def test_no_panel_is_alone_on_a_row(count, most):
    sizes = examples.row_sizes(count, most)
    assert sum(sizes) == count
    assert 2 <= min(sizes) <= max(sizes) <= most


@pytest.mark.parametrize("name", PRETRAINED)
def test_every_score_is_in_one_group_and_every_example_opens_with_its_network(name):
    network, visit = Network.pretrained(name), Visit(State(priors="a3=0.03", source="1b", channels=64))
    groups = results.by_component(network)
    assert sorted(name for names in groups.values() for name in names) == sorted(network.scores.r2)
    assert min(map(len, groups.values())) > 1
    assert len(groups.get("Regions of the sky", ())) == (12 if name in TELESCOPES else 0)

    examples.open_on_recover(visit, network, name, 7)
    assert question.plan(visit.state, Prepared(), "", network).unused == ""
    if name == "1d-wide":
        assert "TEC_rms" in visit.notice[2]
        return
    truth = {p.name: p.from_scale(x) for p, x in zip(network.model.parameters, network.examples[0, 7], strict=False)}
    assert visit.notice is None
    np.testing.assert_allclose(
        link.scene_of(visit.state).parts.antenna, network.model.spectrum(**truth), rtol=1e-6, atol=1e-7
    )


@pytest.mark.parametrize("start", [{}, {"telescope": True, "site": "moon"}])
@pytest.mark.parametrize("name", TELESCOPES)
def test_a_telescopes_network_is_used_once_the_page_has_its_settings(name, start):
    state, network = State(recover_with=name, **start), Network.pretrained(name)
    state.assign(**question.plan(state, Prepared(), "", network).remedy)
    assert question.plan(state, Prepared(), "", network).unused == ""


def test_the_ladder_shows_only_what_was_run_and_writes_out_a_score_off_its_scale(monkeypatch):
    rungs = {"paper": (0.86, 0.84), "beam": (-4512.3, 0.4)}
    entries = [
        {"case": rung, "method": LADDER, "scores": {"pretrained": {"T_z0": before}, "retrained": {"T_z0": after}}}
        for rung, (before, after) in rungs.items()
    ]
    for board, is_shown in ((Scoreboard([]), False), (Scoreboard(entries), True)):
        others = [entry for entry in Scoreboard.bundled().entries if entry["method"] != LADDER]
        with monkeypatch.context() as patch:
            patch.setattr(Scoreboard, "bundled", lambda both=[*others, *board.entries]: Scoreboard(both))
            page = opened("tab=Results&network=2a")
        found = [plot for plot in plots(page).values() if plot.key == "ladder"]
        assert bool(found) == ("−4,512.3" in text_of(page.tabs["Results"].view)) == is_shown
    assert found[0].series[-1].extra == ["← −4,512"]
    assert b"-4512.3" in plot_csv(found[0])
    assert printing.figure(found, "svg")
