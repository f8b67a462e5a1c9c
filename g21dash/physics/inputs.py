"""A user's own sky map or beam, however it is given."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from g21dash.npz import read_npz
from g21dash.physics.beam import Tabulated
from g21dash.physics.component import Foreground
from g21dash.physics.galaxy import Galaxy
from g21dash.physics.sky import SkyMap

MAX_BYTES = 400_000_000  # two maps at nside 1024, or a beam at every degree and megahertz


def _arrays(what: str, given: Any) -> Mapping[str, Any]:
    if isinstance(given, Mapping):
        return given
    if not isinstance(given, str | os.PathLike):
        raise ValueError(f"This {what} is not allowed: give a .npz file, or its arrays by name")
    try:
        with Path(given).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ValueError(f"Cannot read {given}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise ValueError(f"The {what} is too large: the limit is {MAX_BYTES // 10**6} MB")
    return read_npz(data, MAX_BYTES)


def with_inputs(foreground: Foreground, sky_map: Any, beam: Any) -> Foreground:
    """A foreground with a map and a beam, each given as an object, a .npz file, its arrays by name, or None."""
    if sky_map is None and beam is None:
        return foreground
    if not isinstance(foreground, Galaxy):
        raise ValueError(f"A sky map or a beam is not allowed with the foreground {foreground.name}: choose galaxy")
    if not isinstance(sky_map, SkyMap | None):
        sky_map = SkyMap.from_arrays(_arrays("sky map", sky_map))
    if not isinstance(beam, Tabulated | None):
        beam = Tabulated.from_arrays(_arrays("beam", beam))
    return foreground.with_inputs(sky_map, beam)
