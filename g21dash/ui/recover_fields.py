"""The inputs at the top of the Recover tab, for each source and method."""

from collections.abc import Callable, Mapping
from functools import partial

from g21dash.analysis import compare
from g21dash.paper import appendix
from g21dash.ui import assumed
from g21dash.ui.controls import Field, menu, setting
from g21dash.ui.settings.fields import plain
from g21dash.ui.settings.recover import AUTO, BEAM, BY_TIME, CASE, COMPARE, EDGES, FIT, METHODS
from g21dash.ui.state import BAND, State

SHAPED_BY = ("source", "method", "recover_with", "compare_foregrounds", "left_out", "correct", "times", *BAND)
_IN_VIEW = (*compare.FOREGROUNDS, "physical5", "svd5", "msf7")


def _comparison(state: State) -> list[Field]:
    chosen = state.compare_foregrounds
    shown = plain([*_IN_VIEW, *chosen])
    more = {
        f"{name}: {title}": partial(state.assign, compare_foregrounds=[*chosen, name])
        for name, title in compare.foreground_titles().items()
        if name not in shown
    }
    signals, noises = (
        setting(name, plain(State.param[name].objects)) for name in ("compare_signals", "compare_noises")
    )
    return [
        setting("compare_foregrounds", shown),
        menu("More…", dict(more)),
        signals,
        noises,
        setting("compare_ripple"),
    ]


def _of_beam(state: State) -> list[Field]:
    shown = {
        "correct": assumed.can_correct(state),
        "assumed_height": assumed.uses_height(state),
        "times": state.source == "sliders" and assumed.fits_beam(state),
    }
    return [setting(name) for name, applies in shown.items() if applies]


def of_file(state: State, has_many: bool, use: str, choose: Callable[[str], None]) -> list[Field]:
    """The inputs that say what to do with a file's spectra. `use` is that of `Preparing`, and `choose` sets it."""
    shown = {
        "season": has_many and state.spectrum is None,
        "time_bins": use in (BY_TIME, BEAM),
        "spectrum": has_many and not use,
        "flag_spikes": True,
        "bin_channels": True,
    }
    hints, actions = {"spectrum": "all", "bin_channels": "1"}, {"season": choose}
    return [
        setting(name, action=actions.get(name), placeholder=hints.get(name))
        for name, applies in shown.items()
        if applies
    ]


def fields(state: State, use: str, networks: Mapping[str, str], choose: Callable[[str, str], None]) -> list[Field]:
    """The inputs that the answer depends on.

    Parameters
    ----------
    state : State
    use : that of `Preparing`.
    networks : {key: label} of the networks on offer.
    choose : takes the name and the value of a choice of source, method or network.
    """
    source, from_file = setting("source", action=partial(choose, "source")), state.source == "file"
    if state.source in appendix.TABLES:
        return [source, setting("seed")]
    methods = {name: title for name, title in METHODS.items() if from_file or name != AUTO}
    chosen = state.method if state.method in methods else CASE
    first = [source, setting("method", methods, partial(choose, "method"), shown=chosen)]
    band = [
        setting("fit_from", placeholder="lowest", called="The band's low end"),
        setting("fit_to", placeholder="highest", called="The band's high end"),
    ]
    priors = setting("priors", placeholder="A=0:1", css="wide", help="Such as A=0:1, nu0=70:85, or tau=7 to fix it.")
    if use:
        return [source, *map(setting, () if use == BEAM else FIT), priors, *band]
    if state.method == EDGES:
        return [*first, *map(setting, FIT), priors, *band, *_of_beam(state)]
    if state.method == COMPARE:
        return [*first, *band, *_comparison(state), priors, *_of_beam(state)]
    key = state.recover_with if state.recover_with in networks else ""
    network = setting("recover_with", networks, partial(choose, "recover_with"), shown=key)
    options = assumed.options(state.model)
    omitted = [setting("left_out", options, shown=assumed.left_out(state))] if len(options) > 1 else []
    priors = setting("priors", placeholder="height=0.8:0.9" if assumed.uses_height(state) else "a0=3:3.5", css="wide")
    chosen_network = [network] if assumed.times(state) == 1 else []
    return [*first, *chosen_network, priors, *(band if from_file else ()), *omitted, *_of_beam(state)]
