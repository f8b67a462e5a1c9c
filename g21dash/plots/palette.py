"""The colour of each thing that is drawn."""

from functools import cache

import numpy as np

# Okabe and Ito's colour-blind-safe set, as (light theme, dark theme).
_BLUE, _ORANGE, _GREEN = ("#0072b2", "#5aaef0"), ("#d98e00", "#f0ab2e"), ("#009e73", "#2fc79b")
_PINK, _SKY, _RED = ("#b8629a", "#e08fc0"), ("#4aa8dd", "#a5dcf7"), ("#d55e00", "#f57f3a")
_OLIVE, _INK, _GREY = ("#9c9100", "#f0e442"), ("#1d2733", "#e8edf3"), ("#8a94a0", "#8592a1")
# Hues that no curve of the model has: violet, brown, magenta, lime, crimson and forest green.
_PINS = (
    ("#7a35d6", "#b48cff"),
    ("#7a4a1e", "#b98f68"),
    ("#f000c0", "#ff3de0"),
    ("#58c400", "#7df03c"),
    ("#a3002f", "#ff4d6d"),
    ("#1f5c2a", "#3d8f3d"),
)
PALETTE = {
    "signal": _BLUE,
    "sky": _ORANGE,
    "antenna": _INK,
    "refraction": _SKY,
    "absorption": _RED,
    "emission": _OLIVE,
    "excess": _PINK,
    "gas": _GREEN,
    "beam": ("#22c3ee", "#6fe0ff"),
    "ink": _INK,
    "grey": _GREY,
    "Network": _GREEN,
    "Least squares": _ORANGE,
    "MCMC": _PINK,
    **{f"cycle{i}": pair for i, pair in enumerate((_RED, _GREEN, _PINK, _ORANGE, _SKY, _OLIVE, _BLUE))},
    **{f"pin{i}": pair for i, pair in enumerate(_PINS)},
}
RAMP = ("#5b3a9e", "#4660b0", "#2f83b0", "#22a39c", "#4cb96b", "#9cc53b", "#e0b420")  # ordered, seen on both themes
DIVERGING = ("#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582", "#d6604d", "#b2182b")
# Colours along Smith and van der Walt's inferno, and a diverging scale whose middle is as dark as the dark theme.
_HEAT = ("#000004", "#1b0c41", "#4a0c6b", "#781c6d", "#a52c60", "#cf4446", "#ed6925", "#fb9b06", "#f7d13d", "#fcffa4")
_DARK_DIVERGING = ("#b5e3ff", "#5aaef0", "#2f74b5", "#1f4468", "#161c25", "#63302c", "#b34a33", "#f57f3a", "#ffd2a0")
SHADES = {"heat": (_HEAT, _HEAT), "diverging": (DIVERGING, _DARK_DIVERGING)}


@cache
def gradient(name: str, dark: bool = False) -> tuple[str, ...]:
    """255 colours through one of `SHADES`."""
    anchors = np.array([list(bytes.fromhex(ink[1:])) for ink in SHADES[name][dark]])
    channels = [np.interp(np.linspace(0, len(anchors) - 1, 255), range(len(anchors)), one) for one in anchors.T]
    return tuple(f"#{bytes(rgb).hex()}" for rgb in np.transpose(channels).round().astype(int).tolist())


def cycle(index: int) -> str:
    return f"cycle{index % 7}"


def colour(name: str, dark: bool = False) -> str:
    """A palette entry for a theme. A literal colour passes through."""
    return PALETTE[name][dark] if name in PALETTE else name
