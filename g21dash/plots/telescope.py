"""A telescope: the sky over it with its beam, its drift scan, and what a smooth fit leaves of its spectrum."""

from dataclasses import replace

import contourpy
import numpy as np

from g21dash.checks import Array
from g21dash.networks.metrics import rms
from g21dash.parameters import Values
from g21dash.physics import causes, overhead
from g21dash.physics.component import NONE, Foreground
from g21dash.physics.drift import TIMES_H
from g21dash.physics.galaxy import Galaxy
from g21dash.physics.instrument import GAIN, INTERFERENCE, RIPPLE
from g21dash.physics.overhead import HORIZON_DEG, PIXELS_DEG
from g21dash.physics.scene import Scene
from g21dash.plots.palette import cycle
from g21dash.plots.spec import FREQUENCY, Plot, Series, Shades, extent, image, temperature_text

_CONTOURS = {0.9: ("dotted", 1.5), 0.5: ("solid", 2.0), 0.1: ("dashed", 1.2)}
_COMPASS_DEG = 99.0
_CAUSES = {
    causes.GALAXY: ("Galaxy", "grey"),
    causes.BEAM: ("Beam", "absorption"),
    causes.IONOSPHERE: ("Ionosphere", "excess"),
    RIPPLE.name: ("Ripple", "gas"),
    GAIN.name: ("Gain", "emission"),
    INTERFERENCE.name: ("Interference", "pin0"),
}
_TURN = np.linspace(0, 2 * np.pi, 181)


def sky(galaxy: Galaxy, values: Values, freq_mhz: float, where: str) -> Plot:
    """The sky over the site that is called `where`, with the horizon and the beam's contours."""
    kelvin, extremes = overhead.visible_sky(galaxy, values, freq_mhz)
    west, north = overhead.place(np.array(HORIZON_DEG), _TURN)
    series = [
        image(PIXELS_DEG, PIXELS_DEG, kelvin, Shades("Sky temperature (K)", "heat", extremes, log=True)),
        Series("Horizon", "grey", north, west, width=4, listed=False),
    ]
    contours = contourpy.contour_generator(
        *overhead.beam_pattern(galaxy, values, freq_mhz), line_type="ChunkCombinedNan"
    )
    for share, (dash, width) in _CONTOURS.items():
        (points,) = contours.lines(share)[0]
        west, north = np.zeros((2, 0)) if points is None else np.transpose(points)  # type: ignore[arg-type]
        series.append(Series(f"Beam at {share:.0%}", "beam", north, west, dash=dash, width=width))
    west, north = overhead.place(np.array(_COMPASS_DEG), np.arange(4) * np.pi / 2)
    series.append(Series("Compass", "ink", north, west, list("NESW"), "text", listed=False, align="center"))
    altitude = HORIZON_DEG - overhead.galactic_centre(galaxy, values)[0]
    centre = f"The Galactic centre is {abs(altitude):.0f}° {'above' if altitude > 0 else 'below'} the horizon"
    note = f"{freq_mhz:.0f} MHz, LST {values['lst']:.1f} h. {centre}"
    reach = (-1.08 * _COMPASS_DEG, 1.08 * _COMPASS_DEG)
    labels = "West of the zenith (°)", "North of the zenith (°)"
    return Plot(
        "overhead", f"The sky over {where}", *labels, series, None, note, x_limits=reach, y_limits=reach, is_map=True
    )


def _waterfall(title: str, freq_mhz: Array, shown: Array, shades: Shades, note: str) -> Plot:
    return Plot(
        "drift",
        title,
        FREQUENCY,
        "Sidereal time (h)",
        [image(freq_mhz, TIMES_H, shown, shades)],
        note=note,
        x_limits=(float(freq_mhz[0]), float(freq_mhz[-1])),
        y_limits=(0, 24),
        y_ticks={hour: str(hour) for hour in range(0, 25, 6)},
    )


def drift(freq_mhz: Array, temperature_k: Array) -> Plot:
    """A drift scan (times, channels) as the antenna records it."""
    low, high = float(temperature_k.min()), float(temperature_k.max())
    shades = Shades("Antenna (K)", "heat", (low, high), log=low > 0)
    return _waterfall("Drift scan", freq_mhz, temperature_k, shades, "Without noise or interference")


def drift_residual(freq_mhz: Array, temperature_k: Array, series: Foreground) -> Plot:
    """What a fit of `series` leaves of a drift scan at each time, which is where a chromatic beam shows."""
    left = np.array([causes.less_smooth(series, freq_mhz, row, row) for row in temperature_k])
    reach, sizes = float(f"{max(np.quantile(np.abs(left), 0.99), 1e-6):.2g}"), [rms(row) for row in left]
    scale, unit = (1.0, "K") if reach >= 2 else (1e3, "mK")
    best, worst = (
        f"{temperature_text(sizes[row])} at {TIMES_H[row]:.1f} h" for row in (np.argmin(sizes), np.argmax(sizes))
    )
    shades = Shades(f"Residual ({unit})", "diverging", (-scale * reach, scale * reach))
    return _waterfall("Drift scan, less a smooth fit", freq_mhz, scale * left, shades, f"RMS from {best} to {worst}")


def with_times(waterfall: Plot, lst_h: float, span_h: float) -> Plot:
    """A waterfall with a line at a sidereal time, and at each end of the range that is averaged."""
    across, ends = (
        np.array(waterfall.x_extent()),
        (lst_h + np.array([[-0.5], [0.5]]) * span_h) % 24 if span_h else lst_h,
    )
    marks = [
        Series("Now", "ink", [lst_h, lst_h], across, width=1.5, listed=False),
        Series("Averaged", "ink", np.broadcast_to(ends, (2, 2)), across, dash="dashed", width=1, listed=False),
    ]
    return replace(waterfall, series=[*waterfall.series, *marks])


def by_cause(scene: Scene, series: Foreground) -> Plot:
    """What a fit of `series` leaves of each part of the spectrum, beside the signal and the noise."""
    model, left = scene.model, causes.residuals(scene, series)
    noise, share = 1e3 * model.noise(scene.parts.antenna, scene.hours, scene.values), left.pop(causes.SIGNAL)
    named = {name: _CAUSES.get(name, (name.capitalize(), cycle(3 + i))) for i, name in enumerate(left)}
    curves = [Series("Noise", "grey", -noise, extra=noise, kind="band", alpha=0.25)]
    curves += [Series(*named[name], 1e3 * kelvin, width=1.6) for name, kelvin in left.items()]
    sizes = {named[name][0].lower(): rms(left[name]) for name in sorted(left, key=lambda name: -rms(left[name]))[:2]}
    if model.parts.signal.name != NONE:
        curves.append(Series("Signal's share", "signal", 1e3 * share, width=2.5))
        curves.append(Series("Whole signal", "signal", 1e3 * scene.parts.signal, dash="dotted", width=1.5))
        sizes["signal"] = rms(share)
    note = ", ".join(f"{name} {temperature_text(size)}" for name, size in (sizes | {"noise": rms(noise) / 1e3}).items())
    limits = None
    if INTERFERENCE.name in left:  # its lines run off the frame, which would otherwise show nothing else
        limits = extent([noise, *(np.quantile(curve.y, [0.02, 0.98]) for curve in curves)], log=False)
    return Plot(
        "causes",
        "What a smooth fit leaves",
        FREQUENCY,
        "Residual (mK)",
        curves,
        model.freq_mhz,
        f"RMS: {note}",
        y_limits=limits,
        invalid_below=scene.knee_mhz,
    )
