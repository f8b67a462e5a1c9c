"""Run ARES's tanh model for `ares_bridge`: one JSON request a line in, one JSON reply a line out.

ARES needs an older SciPy than g21dash, so this file runs in another interpreter and imports nothing from g21dash.
With `--probe` it only says which package is called "ares" there, without importing it.
"""

from __future__ import annotations

import importlib.util
import json
import os
import sys
import time
from pathlib import Path
from typing import Any


def probe() -> str:
    spec = importlib.util.find_spec("ares")
    if spec is None or spec.origin is None:
        return "absent"
    return "real" if (Path(spec.origin).parent / "phenom" / "Tanh21cm.py").is_file() else "namesake"


def build(history: dict[str, list[float]]) -> Any:
    import numpy as np
    from ares.phenom.Tanh21cm import Tanh21cm

    model = Tanh21cm(cosmology_name="user", verbose=False)
    # ARES would otherwise read this recombination history from a separate download.
    model.cosm._inits = {name: np.array(values) for name, values in history.items()}
    return model


def answer(model: Any, request: dict[str, Any]) -> dict[str, Any]:
    import numpy as np

    z = np.array(request["z"])
    with np.errstate(all="ignore"):  # ARES also computes rates that diverge in fully ionized gas
        started = time.perf_counter()
        spectra = [model(z, **keywords)["dTb"] for keywords in request["rows"]]
        seconds = time.perf_counter() - started
    return {"signal_mk": np.array(spectra).tolist(), "seconds": seconds}


def main() -> None:
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]  # our modules must not shadow theirs
    if sys.argv[1:] == ["--probe"]:
        print(probe())
        return
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)  # whatever ARES prints stays out of the replies
        model = None
        for line in sys.stdin:
            request = json.loads(line)
            if model is None:
                model = build(request["history"])
                answer(model, {**request, "rows": request["rows"][:1]})  # keeps lazy set-up out of the timing
            print(json.dumps(answer(model, request)), file=replies, flush=True)


if __name__ == "__main__":
    main()
