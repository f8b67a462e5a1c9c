"""From the spectra in a visitor's file to the one that is fitted: cut, flagged, binned, and averaged or picked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from g21dash.analysis.fit import DEFAULT_FOREGROUND
from g21dash.analysis.season import SMOOTH_MODELS, Season
from g21dash.plots import season as plots
from g21dash.plots.spec import Plot
from g21dash.spectrum import Spectrum
from g21dash.ui.load import give_way
from g21dash.ui.settings.recover import AVERAGE, BEAM, EDGES
from g21dash.ui.upload import Upload
from g21dash.ui.visit import Visit


class Steps(NamedTuple):
    """What is done to each spectrum. `foreground` is its smooth model."""

    band: tuple[float | None, float | None] = (None, None)
    foreground: str = DEFAULT_FOREGROUND
    flag_spikes: bool = False
    bin_channels: int = 1

    @property
    def alters(self) -> bool:
        return self.flag_spikes or self.bin_channels > 1

    def of(self, spectra: Sequence[Spectrum]) -> Season:
        season = Season(spectra, self.foreground)
        if self.band != (None, None):
            season = season.band(*self.band)
        if self.flag_spikes:
            season = season.flagged(report=_now_and_then)
        return season.binned(self.bin_channels) if self.bin_channels > 1 else season


def _now_and_then(stage: str, done: int, total: int, losses: Sequence[float] = ()) -> None:
    if done % 100 == 99:
        give_way()


@dataclass(frozen=True, eq=False)
class Prepared:
    """The `spectrum` to fit, or the `problem`. `notes` say what was changed. `plots` are of the whole `season`."""

    spectrum: Spectrum | None = None
    season: Season | None = None
    notes: Sequence[str] = ()
    plots: list[Plot] = field(default_factory=list)
    problem: str = ""


def _whole(spectra: Sequence[Spectrum], steps: Steps) -> Prepared:
    season, shown = None, []
    try:
        season = steps.of(spectra)
        if len(season.spectra) == 1:
            return Prepared(season.average, season, season.notes)
        shown = [plots.waterfall(season), plots.residuals(season)]
        shown.append(plots.integration(season))
        return Prepared(season.average, season, season.average.notes, shown)
    except ValueError as error:  # the pictures may show why, and one spectrum can still be picked
        return Prepared(plots=shown, problem=str(error))


def _picked(spectra: Sequence[Spectrum], number: int, steps: Steps) -> Prepared:
    found = [spectrum for spectrum in spectra if spectrum.settings["spectrum"] == number]
    if not found:
        last = spectra[-1].settings["spectrum"]
        return Prepared(problem=f"The file has no usable spectrum {number:,}: its last is number {last:,}.")
    one = _whole(found, steps) if steps.alters else Prepared(found[0])
    return replace(one, notes=[f"This is spectrum {number:,} alone.", *one.notes])


class Preparing:
    """Keeps `result` in step with the file and the settings, on another thread. It is None while that is under way.

    `key` holds all that it depends on. `on_change` is called when it arrives.
    """

    def __init__(self, visit: Visit, upload: Upload, on_change: Callable[[], None]) -> None:
        self._visit, self._state, self._upload, self._on_change = visit, visit.state, upload, on_change
        self.key: Any = None
        self.result: Prepared | None = Prepared()
        self._whole: tuple[Any, Prepared] | None = None  # kept while the visitor steps through the spectra

    @property
    def has_many(self) -> bool:
        return self._state.source == "file" and len(self._upload.spectra) > 1

    @property
    def use(self) -> str:
        """How many spectra are used, unless one spectrum or their average is fitted: a key of `USES`, or empty."""
        is_used = self.has_many and self._state.spectrum is None and self._state.season != AVERAGE
        return self._state.season if is_used else ""

    def _steps(self) -> Steps:
        state = self._state
        if self._upload.is_restored:  # a chain's copy has been through its steps
            return Steps()
        is_fitted = self.use != BEAM if self.use else state.method == EDGES
        smooth = state.fit_foreground if is_fitted and state.fit_foreground in SMOOTH_MODELS else DEFAULT_FOREGROUND
        return Steps((state.fit_from, state.fit_to), smooth, state.flag_spikes, state.bin_channels or 1)

    def follow(self) -> None:
        """Start the work, if the file or the settings have changed."""
        upload, steps = self._upload, self._steps()
        spectra, number = upload.spectra, self._state.spectrum if self.has_many else None
        if self._state.source != "file":
            self.key, self.result = None, Prepared()
        elif upload.is_reading:
            self.key = self.result = self._whole = None
        elif not (self.has_many or (spectra and steps.alters)):
            self.key, self.result = upload.readings, Prepared(spectra[0] if spectra else None)
        elif (key := ((upload.readings, steps), number)) != self.key:
            self.key, self.result = key, None
            earlier = self._whole[1] if self._whole and self._whole[0] == key[0] else None

            def work() -> tuple[Prepared, Prepared]:
                whole = earlier or _whole(spectra, steps)
                return whole, whole if number is None else replace(_picked(spectra, number, steps), plots=whole.plots)

            self._visit.background("prepare", work, partial(self._receive, key))

    def _receive(self, key: Any, outcome: tuple[Prepared, Prepared] | ValueError) -> None:
        if key != self.key:
            return
        if isinstance(outcome, ValueError):
            self.result = Prepared(problem=str(outcome))
        else:
            self._whole, self.result = (key[0], outcome[0]), outcome[1]
        self._on_change()
