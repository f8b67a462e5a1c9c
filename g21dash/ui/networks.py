"""The networks that a visitor can use: the pretrained ones, their own runs, and their upload.

A network's key is a pretrained one's name, a run's id, `UPLOADED`, or "" for the pretrained one of the page's case.
"""

import re
from functools import lru_cache, partial
from pathlib import Path

from g21dash.jobs.store import ID
from g21dash.networks.files import KERAS
from g21dash.networks.network import TELESCOPES, WIDE_TEC, Network
from g21dash.physics.cases import CASES
from g21dash.ui.run_list import describe
from g21dash.ui.state import UPLOADED
from g21dash.ui.visit import Visit

_load = lru_cache(16)(Network.load)


def choices(visit: Visit) -> dict[str, str]:
    """{key: label} of every network that is ready or on its way."""
    runs, preset = visit.runs, visit.state.model.preset
    found = {"": f"Pretrained, for case {preset}" if preset else "Pretrained: none has these parts"}
    found |= {case: f"Pretrained {case}: {entry.title}" for case, entry in CASES.items()}
    found[WIDE_TEC] = "Pretrained 1d: varying TEC of 4 to 12"
    found |= {name: f"Pretrained {name}: {title}" for name, title in TELESCOPES.items()}
    for run_id in runs.ids("train"):
        if runs.statuses[run_id].active or runs.statuses[run_id].state == "finished":
            found[run_id] = runs.label(run_id)
    return found | ({UPLOADED: f"Uploaded: {runs.uploaded[0]}"} if runs.uploaded else {})


def _own_case(visit: Visit) -> str:
    if not (model := visit.state.model).preset:
        raise ValueError(f"No pretrained network has the parts {model.name}: train one on the Train tab.")
    return model.preset


def load(visit: Visit, key: str) -> Network:
    """The network of a key. One that is not ready is a ValueError, which says why."""
    runs = visit.runs
    if key == UPLOADED and runs.uploaded:
        return runs.uploaded[1]
    if key == UPLOADED:
        raise ValueError("An uploaded network is not kept on the server: upload it again on the Results tab.")
    if not ID.fullmatch(key):
        return Network.pretrained(key or _own_case(visit))
    if key not in runs.ids("train"):
        raise ValueError(f"Run {key[:6]} is not among this page's runs.")
    if (status := runs.statuses[key]).state != "finished":
        raise ValueError(f"{runs.title(key)} has no network{' yet' if status.active else ''}. {describe(status)}")
    try:
        return _load(runs[key].folder)
    except ValueError as error:  # without the server's own paths
        raise ValueError(str(error).replace(str(runs[key].folder), "this run's folder")) from None


def download(visit: Visit, key: str) -> None:
    """Save the network of a key, under a file name that no other network has."""
    network, keras_file = load(visit, key), None
    if key == UPLOADED:
        name = f"{network.model.name}-uploaded-{Path(visit.runs.uploaded[0]).stem}"
    elif ID.fullmatch(key):
        run = visit.runs[key]
        name = f"{network.model.name}-run-{run.origin.number or ''}-{key[:6]}"
        keras_file = run.folder / KERAS if (run.folder / KERAS).exists() else None
    else:
        name = f"{key or _own_case(visit)}-pretrained"
    visit.download(f"network-{re.sub(r'[^A-Za-z0-9_]+', '-', name)}.zip", partial(network.to_zip, keras_file))
