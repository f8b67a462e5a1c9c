"""A network part of the way through its training."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from g21dash.checks import Array
from g21dash.networks.config import TrainingConfig
from g21dash.networks.metrics import rms
from g21dash.networks.replay import Replay
from g21dash.parameters import Parameter
from g21dash.plots.palette import cycle
from g21dash.plots.results import losses, readable_scale
from g21dash.plots.spec import FREQUENCY, Plot, Series, extent, temperature_text

_PRIOR = np.array([0.0, 1.0])
_MARGINS = np.array([-0.08, 1.08])


@dataclass(frozen=True, eq=False)
class Learning:
    """What there is to show of one run, so far.

    Attributes
    ----------
    title : such as "Run 2".
    replay : None before the first frame, and for a network that kept none.
    history : (epochs, 2) training and validation loss.
    """

    title: str
    config: TrainingConfig
    replay: Replay | None
    history: Array

    @property
    def epochs(self) -> list[int]:
        """The epoch of each frame."""
        return self.replay.epochs.astype(int).tolist() if self.replay else []

    @property
    def leading(self) -> tuple[Parameter, ...]:
        """The signal's free parameters, or all if it has none."""
        return self.config.model.signal_parameters or self.config.model.parameters


def at_epoch(run: Learning, epoch: int | None, limit: Mapping[str, float], scattered: str = "") -> dict[str, Plot]:
    """The plots of a run's last frame up to an epoch.

    Parameters
    ----------
    run : Learning
    epoch : int or None
        None is the latest.
    limit : mapping
        The R² that each parameter can reach; empty while that is unknown.
    scattered : str
        The one parameter to plot against its truth. Any other name plots those of `Learning.leading` together.

    Returns
    -------
    dict of Plot
        By key. A run with no free signal has no rebuilt one, and one with no frames has at most its loss.
    """
    plots = []
    if replay := run.replay:
        frame = -1 if epoch is None else max(int(np.searchsorted(replay.epochs, epoch, "right")) - 1, 0)
        plots += [_scatter(run, replay, frame, scattered), _r2(run, replay, frame, limit)]
        if run.config.model.signal_parameters:
            plots.append(_signal(run, replay, frame))
    plots.append(_loss(run, epoch if replay else None))
    return {plot.key: replace(plot, title=f"{run.title}: {plot.title}") for plot in plots}


def _after(replay: Replay, frame: int) -> str:
    epoch = int(replay.epochs[frame])
    return f"After epoch {epoch:,}" if epoch else "Untrained"


def _scatter(run: Learning, replay: Replay, frame: int, name: str) -> Plot:
    model = run.config.model
    shown = [p for p in model.parameters if p.name == name] or list(run.leading)
    columns, alone = model.columns(shown), len(shown) == 1
    low, high, x_label, y_label = 0.0, 1.0, "True (share of the prior)", "Predicted"
    if alone:
        ends = shown[0].to_scale(shown[0].prior)
        factor, times = readable_scale(ends)
        low, high = factor * ends
        x_label, y_label = f"True {times}{shown[0].scale_label}", "Predicted value"
    truth, guess = (low + (high - low) * cube[:, columns].T for cube in (replay.truth, replay.predicted[frame]))
    diagonal, limits = low + (high - low) * _PRIOR, tuple((low + (high - low) * _MARGINS).tolist())
    series = [
        Series(p.name, cycle(i + 6), y, x, kind="points", width=2.4 if alone else 1.9, alpha=0.7)
        for i, (p, x, y) in enumerate(zip(shown, truth, guess, strict=True))
    ]
    series.append(Series("1:1", "ink", diagonal, diagonal, width=1, listed=False))
    note = f"{_after(replay, frame)}: {'' if alone else 'mean '}R² = {replay.r2[frame, columns].mean():z.3f}"
    title = "predictions"
    return Plot("tightening", title, x_label, y_label, series, note=note, x_limits=limits, y_limits=limits)


def _r2(run: Learning, replay: Replay, frame: int, limit: Mapping[str, float]) -> Plot:
    config, free = run.config, run.config.model.parameters
    places, r2 = np.arange(len(free), dtype=float), replay.r2[frame]
    of_signal, width = np.array([p in config.model.signal_parameters for p in free]), min(130 / len(free), 12)
    series = [
        Series(label, colour, np.column_stack([0 * r2[own], r2[own]]), places[own, None], width=width)
        for label, colour, own in (("Signal", "signal", of_signal), ("The rest", "sky", ~of_signal))
        if own.any()
    ]
    most = np.array([limit.get(p.name, np.nan) for p in free])
    called = "Limit for independent draws" if config.is_covarying else "Estimated limit"
    series.append(Series(called, "ink", most[:, None], places[:, None] + [-0.42, 0.42]))
    return Plot(
        "climbing",
        "R² by parameter",
        "Parameter",
        "R² (no unit)",
        series,
        note="" if config.is_tuned else "On noiseless spectra, unlike its test and the limit",
        x_limits=(-0.7, len(free) - 0.3),
        y_limits=(-0.1, 1.06),
        x_ticks=dict(zip(places.tolist(), (p.name for p in free), strict=True)),
    )


def _signal(run: Learning, replay: Replay, frame: int) -> Plot:
    (low, median, high), truth = 1e3 * replay.signal_k[frame], 1e3 * replay.true_signal_k
    series = [Series("Network", "Network", median, width=2.5), Series("Truth", "ink", truth, dash="dashed", width=1.5)]
    if run.config.is_tuned:
        series.insert(0, Series("68%", "Network", low, extra=high, kind="band", alpha=0.25))
    return Plot(
        "closing",
        "rebuilt signal",
        FREQUENCY,
        "Brightness (mK)",
        series,
        replay.freq_mhz,
        note=f"{_after(replay, frame)}: {temperature_text(rms(median - truth) / 1e3)} RMS from the truth",
        y_limits=extent([truth, 1e3 * replay.signal_k[[0, -1]]], log=False),
    )


def _loss(run: Learning, epoch: int | None) -> Plot:
    """The axes are those of the whole run, so that only the curves move."""
    whole, total = losses({"": run.history if len(run.history) else [(1, 1)]}), run.config.epochs
    reached = len(run.history) if epoch is None else min(epoch, len(run.history))
    series = [replace(s, x=s.x[s.x <= reached], y=s.y[s.x <= reached]) for s in whole.series]
    if len(run.history):  # a replay shows faintly where it is going
        series.append(replace(whole.series[-1], label="Whole run", colour="grey", width=1, alpha=0.5, listed=False))
    now = run.history[:reached][-1:, 1]
    series.append(
        Series("Now", series[0].colour, now, np.full(now.size, reached), kind="points", width=4, listed=False)
    )
    log_x = total > 200
    return replace(
        whole,
        title="loss",
        y_label="Loss (no unit)",
        series=series,
        note="Its scale differs between runs: compare them by R²",
        log_x=log_x,
        x_limits=extent([[1 if log_x else 0, total]], log_x),
    )
