"""The Python program that Explore saves."""

import pprint

from g21dash import records
from g21dash.physics.scene import Scene


def script(scene: Scene) -> bytes:
    """A program that rebuilds a scene's spectrum. Flagged channels, a map or a beam make it spell the model out."""
    stored = scene.model.to_dict()
    if "band" in stored and not any(stored["foreground"].get(name) for name in ("sky_map", "beam")):
        return records.script(scene)
    model, values = (pprint.pformat(part, width=110, compact=True, sort_dicts=False) for part in (stored, scene.values))
    return f"""from g21dash import ForwardModel

model = ForwardModel.from_dict({model})
values = {values}
freq_mhz = model.freq_mhz
spectrum = model.spectrum(**values)  # K, without noise
observed = model.observe(hours={scene.hours!r}, seed={scene.seed}, **values)
print(freq_mhz, observed, sep="\\n")
""".encode()
