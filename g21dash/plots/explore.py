"""The forward model's panels, after the paper's Figures 3 and 4."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from g21dash.checks import Array
from g21dash.networks import dataset
from g21dash.networks.metrics import rms
from g21dash.parameters import from_cube
from g21dash.physics import cosmology
from g21dash.physics.breakdown import Breakdown
from g21dash.physics.component import NONE
from g21dash.physics.forward import ForwardModel
from g21dash.physics.scene import Scene
from g21dash.plots.palette import cycle
from g21dash.plots.spec import FREQUENCY, Plot, Series, temperature_text

_SPREAD_CURVES, _SPREAD_CHANNELS = 40, 160
_FAINTEST_TROUGH_MK = 1  # a shallower dip cannot be seen


@lru_cache(16)
def training_spread(model: ForwardModel) -> tuple[Array, Breakdown]:
    """Frequencies and components of a few spectra from the training set."""
    coarse = replace(model, freq_mhz=np.geomspace(model.freq_mhz[0], model.freq_mhz[-1], _SPREAD_CHANNELS))
    unit = dataset.draw(coarse, _SPREAD_CURVES, np.random.default_rng(0))
    return coarse.freq_mhz, coarse.components(**from_cube(coarse.parameters, unit))


@dataclass(frozen=True)
class Panels:
    """The panels of a scene, with pinned scenes and the training set of the model `spread` behind its curves."""

    scene: Scene
    pins: Sequence[tuple[str, Scene]] = ()
    spread: ForwardModel | None = None

    def all(self) -> list[Plot]:
        """The panels that the model has something to show in."""
        return [*self.of_signal(), *self.of_sky()]

    @property
    def _has_sky(self) -> bool:
        parts = self.scene.model.parts
        return self.scene.model.has_foreground or parts.cmb or bool(self.scene.parts.effects)

    def of_signal(self) -> list[Plot]:
        """Those that only the signal's own parameters change."""
        scenes = self.scene, *(pinned for _, pinned in self.pins)
        has_signal = any(scene.model.parts.signal.name != NONE for scene in scenes)
        shown = [(self.signal, has_signal or not self._has_sky), (self.thermal, self.scene.model.has_history)]
        return [panel() for panel, wanted in shown if wanted]

    def of_sky(self, leftover: Plot | None = None) -> list[Plot]:
        """The others. An earlier `leftover` saves the costliest."""
        model = self.scene.model
        shown = [
            (self.sky, self._has_sky),
            (self.refraction, model.has_refraction),
            (self.excess, model.has_absorption),
            (self.instrument, bool(self.scene.parts.instrument)),
            (lambda: leftover or self.leftover(), model.has_foreground),
        ]
        return [panel() for panel, wanted in shown if wanted]

    def _behind(self, pick: Callable[[Breakdown], Array], needs: str = "") -> list[Series]:
        series = []
        if self.spread:
            freq, parts = training_spread(self.spread)
            series.append(Series("Training set", "grey", pick(parts), freq, width=1, alpha=0.35))
        return series + self._pinned(lambda pinned: pick(pinned.parts), needs)

    def _pinned(self, pick: Callable[[Scene], Array], needs: str = "") -> list[Series]:
        """A curve for each pin whose model has the property `needs`."""
        return [
            Series(label, f"pin{i}", pick(pinned), pinned.model.freq_mhz, dash="dashed", width=1.5)
            for i, (label, pinned) in enumerate(self.pins)
            if not needs or attrgetter(needs)(pinned.model)
        ]

    def _plot(self, key: str, title: str, y_label: str, series: list[Series], **options: Any) -> Plot:
        return Plot(key, title, FREQUENCY, y_label, series, self.scene.model.freq_mhz, **options)

    def _through_ionosphere(self, key: str, title: str, y_label: str, series: list[Series], **options: Any) -> Plot:
        return self._plot(key, title, y_label, series, invalid_below=self.scene.knee_mhz, **options)

    def signal(self) -> Plot:
        trough = self.scene.trough
        if trough and trough[1] > -_FAINTEST_TROUGH_MK:
            trough = None
        where, depth = ([trough[0]], [trough[1]]) if trough else ([], [])
        note = "This model has no signal" if self.scene.model.parts.signal.name == NONE else "No trough in this band"
        if trough:
            note = f"Trough: {trough[1]:.0f} mK at {trough[0]:.1f} MHz (z = {cosmology.redshift(trough[0]):.1f})"
        series = [
            *self._behind(lambda parts: 1e3 * parts.signal),
            Series("Signal", "signal", 1e3 * self.scene.parts.signal, width=2.5),
            Series("Trough", "ink", depth, where, kind="points", width=4, listed=False),
        ]
        key = "signal" if self.scene.model.has_history else "profile"
        return self._plot(key, "21-cm signal", "Brightness (mK)", series, note=note, redshift_axis=True)

    def thermal(self) -> Plot:
        history = self.scene.parts.history
        assert history
        series = [
            Series("Ionised", "grey", 0 * history.ionised, extra=history.ionised, kind="band", alpha=0.25, right=True),
            *self._pinned(lambda pinned: pinned.parts.history.spin, "has_history"),  # type: ignore[union-attr]
            Series("Radio", "ink", history.radio, dash="dotted"),
            Series("Gas", "gas", history.gas),
            Series("Spin", "signal", history.spin, width=2.5),
        ]
        return self._plot(
            "thermal",
            "Thermal history",
            "Temperature (K)",
            series,
            note="Spin below radio means absorption",
            log_y=True,
            redshift_axis=True,
            right_label="Ionised fraction",
        )

    def sky(self) -> Plot:
        parts = self.scene.parts
        series = [
            *self._behind(lambda other: other.antenna, "has_foreground"),
            Series("Sky", "sky", parts.sky, width=3),
        ]
        if parts.effects:
            series.append(Series("Antenna", "antenna", parts.antenna, width=1.5))
        peak = np.abs(parts.signal).argmax()
        note = "There is no signal in this band"
        if not self.scene.model.has_foreground:
            note = "There is no foreground"
        elif (size := abs(parts.signal[peak])) > 1e-9:
            note = f"Foreground: {float(f'{parts.foreground[peak] / size:.2g}'):,.15g} × the peak signal"
        title = "Sky and antenna" if self.scene.model.parts.cmb else "Sky and antenna (no CMB)"
        positive = bool(min(parts.sky.min(), parts.antenna.min()) > 0)
        return self._through_ionosphere("sky", title, "Temperature (K)", series, note=note, log_y=positive)

    def refraction(self) -> Plot:
        series = [
            *self._behind(lambda parts: parts.refraction, "has_refraction"),
            Series("Refraction", "refraction", self.scene.parts.refraction, width=2.5),
        ]
        note = (
            "Brightness conserved: no excess" if self.scene.model.conserve_brightness else "In the paper's convention"
        )
        return self._through_ionosphere("refraction", "Refraction excess", "Excess (K)", series, note=note)

    def excess(self) -> Plot:
        parts = self.scene.parts
        series = [
            *self._behind(lambda other: other.excess, "has_refraction"),
            Series("Refraction", "refraction", parts.refraction),
            Series("Absorption", "absorption", parts.absorption),
            Series("Emission", "emission", parts.emission),
            Series("Total", "excess", parts.excess, width=2.5),
        ]
        note = f"Antenna less sky: {temperature_text(parts.excess[0])} at {self.scene.model.freq_mhz[0]:.0f} MHz"
        return self._through_ionosphere("excess", "Ionospheric excess", "Excess (K)", series, note=note)

    def instrument(self) -> Plot:
        added = self.scene.parts.instrument

        def total(parts: Breakdown) -> Array:
            return 1e3 * sum(parts.instrument.values(), np.zeros_like(parts.sky))

        series = self._behind(total, "parts.instrument")
        series += [Series(name.capitalize(), cycle(i), 1e3 * kelvin) for i, (name, kelvin) in enumerate(added.items())]
        if len(added) > 1:
            series.append(Series("Total", "antenna", total(self.scene.parts), width=2.5))
        note = f"RMS {temperature_text(rms(total(self.scene.parts)) / 1e3)}"
        return self._plot("instrument", "What the instrument adds", "Added (mK)", series, note=note)

    def leftover(self) -> Plot:
        scene = self.scene
        noise = scene.sigma_k
        floor = 1e3 * noise.min() / 10  # keeps zero crossings from stretching the axis

        def size(kelvin: Array) -> Array:
            return np.maximum(1e3 * np.abs(kelvin), floor)

        series = [
            *self._pinned(lambda pinned: size(pinned.leftover), "has_foreground"),
            Series("Residual", "antenna", size(scene.leftover), width=1.2),
        ]
        if scene.model.parts.signal.name != NONE:
            series.append(Series("Signal's share", "signal", size(scene.unabsorbed)))
        series.append(Series("Noise", "grey", 1e3 * noise, dash="dashed"))
        note = f"RMS {temperature_text(rms(scene.leftover))}; noise {temperature_text(rms(noise))}"
        return self._through_ionosphere("leftover", "After a smooth fit", "Size (mK)", series, note=note, log_y=True)


def with_ares(signal: Plot, scene: Scene, ares_k: Array | None) -> list[Plot]:
    """The signal panel with ARES's curve over it, and their difference. None stands for an answer still to come."""
    theirs = 1e3 * (np.full_like(scene.parts.signal, np.nan) if ares_k is None else ares_k)
    gap = 1e3 * scene.parts.signal - theirs
    note = "Waiting for ARES" if ares_k is None else f"At most {np.abs(gap).max():.2g} mK"
    return [
        replace(signal, series=[*signal.series, Series("ARES", "sky", theirs, dash="dashed")]),
        Plot(
            "ares", "Ours less ARES", FREQUENCY, "Difference (mK)", [Series("Difference", "sky", gap)], signal.x, note
        ),
    ]
