"""One visitor's settings. Everything here but `dragging` travels in the link."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import param

from g21dash import checks
from g21dash.analysis import fit as empirical_fit
from g21dash.inference.sobol import QUANTITIES
from g21dash.jobs import store
from g21dash.networks import config, dataset
from g21dash.networks.network import PRETRAINED
from g21dash.parameters import HOURS, PARAMETERS, parse_priors
from g21dash.physics import cosmology, empirical
from g21dash.physics.forward import CASES, CHANNEL_LIMITS, CHANNELS, ForwardModel, paper_band

TABS = ("Explore", "Ionosphere", "Sensitivity", "Train", "Results", "Recover")
SLIDERS = {name: p for name, p in PARAMETERS.items() if name != "TEC_rms"}  # the Ionosphere tab has its own control
BAND = ("case", "fmin", "fmax", "channels", "conserve")
MODEL = (*BAND, *SLIDERS, "seed")
MAX_PINS, MAX_RUNS = 6, 50
UPLOADED, NO_NETWORK = "uploaded", "none"

_INFERRED = [name for name in SLIDERS if name != HOURS.name]
_NETWORK = "|".join(("", *PRETRAINED, UPLOADED, NO_NETWORK, store.ID.pattern))
_BOOLEANS = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}


def _choice(label: str, options: Mapping[str, str], doc: str, default: str | None = None) -> param.Selector:
    """A choice among `options`, given as {value: what the page calls it}."""
    objects = {text: value for value, text in options.items()}
    return param.Selector(objects=objects, default=default or next(iter(options)), label=label, doc=doc)


def _plain(values: Any) -> dict[str, str]:
    return {value: value for value in values}


def _seed(label: str, doc: str, default: int | None = 0) -> param.Integer:
    return param.Integer(default, bounds=(0, 2**32 - 1), label=label, doc=doc)


class State(param.Parameterized):
    """The sliders are added below, from their declarations. None means "the default for the case or recipe"."""

    dragging = param.Boolean()

    case = _choice("Case", {case: f"{case}: {text}" for case, text in CASES.items()}, "The paper's eight cases.", "1d")
    fmin = param.Number(None, bounds=cosmology.VALID_MHZ, label="From (MHz)", doc="The lowest channel.")
    fmax = param.Number(None, bounds=cosmology.VALID_MHZ, label="To (MHz)", doc="The highest channel.")
    channels = param.Integer(
        CHANNELS, bounds=(CHANNEL_LIMITS[0], config.MAX_CHANNELS), label="Channels", doc="Fewer are wider and quieter."
    )
    conserve = param.Boolean(
        label="Conserve brightness in refraction",
        doc="The paper's convention lets refraction add brightness. Lossless refraction of a uniform sky adds none.",
    )
    seed = _seed("Noise seed", "The noise stays the same until this changes.")

    tab = _choice("Tab", _plain(TABS), "")
    theme = _choice("Dark", _plain(("light", "dark")), "Light or dark colours.")
    projector = param.Boolean(label="Projector", doc="Large text and thick lines.")
    lesson = param.String(regex=r".{0,255}\Z", label="", doc="Guided lessons.")
    step = param.Integer(1, bounds=(1, 99))
    mystery = _seed("Mystery number", "The same number gives everyone the same mystery.", None)
    reveal = param.Boolean(label="Reveal", doc="Show the truth, and the network's answer.")

    spread = param.Boolean(label="Training set", doc="Draw 40 spectra of the training set in grey.")
    ares = param.Boolean(label="Overlay ARES", doc="Compare the tanh signal with ARES, if the server has it.")
    pin = param.List(bounds=(0, MAX_PINS), item_type=str)

    weather = _choice("Series", {"uniform": "Random, 1000 h", "measured": "Measured above LOFAR"}, "How TEC varies.")
    fluctuation = param.Number(1.0, bounds=(0.1, 50), label="Fluctuation", doc="How far TEC and T_e stray.")

    focus = _choice("Parameter", _plain(_INFERRED), "The parameter to study.", "T_z0")
    versus = _choice("against", _plain(_INFERRED), "The second parameter of the ellipses.", "T_dz")
    quantity = _choice("Show", QUANTITIES, "What the sweep and the ranking are for.")
    fixed = param.ListSelector([], objects=_INFERRED, label="Take as known", doc="Fix or free each parameter.")
    freed = param.ListSelector([], objects=_INFERRED, label="Also unknown", doc="Free it over its slider's range.")
    goal = param.Number(10.0, bounds=(1e-6, 100), label="Goal (%)", doc="The error to aim for.")
    goal_of = _choice("of", {"value": "its value", "prior": "its prior's σ"}, "What the goal is a share of.")

    recipe = _choice("Recipe", {"tuned": "Tuned", "paper": "The paper's"}, "Tuned adds fitted features and error bars.")
    draws = _choice(
        "Draws",
        dict(zip(dataset.DRAWS, ("Independent", "Co-varying"), strict=True)),
        "Co-varying draws make all parameters rise together, which flatters any network.",
    )
    spectra = param.Integer(None, bounds=config.SPECTRA_LIMITS, label="Spectra", doc="How many spectra to simulate.")
    layers = param.String(regex=r".{0,80}\Z", label="Layers", doc="Widths of the hidden layers, such as 64, 32.")
    activation = _choice("Activation", {"": "The recipe's", **_plain(config.ACTIVATIONS)}, "Each neuron's bend.")
    epochs = param.Integer(None, bounds=config.EPOCH_LIMITS, label="Epochs", doc="Passes through the training set.")
    learning_rate = param.Number(None, bounds=config.RATE_LIMITS, label="Learning rate", doc="Adam's step size.")
    train_seed = _seed("Seed", "The same seed gives the same run.")
    priors = param.String(
        regex=r".{0,800}\Z",
        label="Other priors",
        doc="Ranges that replace the paper's, such as TEC=4:12, TEC_rms=0:3, or a3=fixed.",
    )
    run = param.List(bounds=(0, MAX_RUNS), item_type=str)
    network = param.String(regex=rf"({_NETWORK})\Z", label="Network", doc="The network whose results are shown.")

    source = _choice(
        "Spectrum",
        {
            "sliders": "The sliders, with noise",
            "file": "My file",
            "1b": "Appendix A, Table 10",
            "1d": "Appendix A, Table 11",
        },
        "What to recover.",
    )
    method = _choice("Model", {"case": "The case's model", "edges": "EDGES-style fit"}, "What to fit.")
    recover_with = param.String(regex=rf"({_NETWORK})\Z", label="Network", doc="The network to recover with.")
    corner = _choice(
        "Corner plot", {"signal": "Signal", "rest": "Foreground, ionosphere"}, "Which parameters it shows."
    )
    chain = param.String(regex=rf"(|{store.ID.pattern})\Z")
    fit_from = param.Number(None, bounds=(0, 1e5), label="Band (MHz)", doc="Leave out channels below this.")
    fit_to = param.Number(None, bounds=(0, 1e5), label="to", doc="Leave out channels above this.")
    foreground = _choice("Foreground", _plain(empirical.FOREGROUNDS), "The family, and its number of terms.")
    signal = _choice("Signal", _plain(empirical_fit.SIGNALS), "The trough fitted with the foreground.")
    sinusoid = param.Boolean(label="Sinusoid", doc="Also fit a ripple, as a cable reflection would give.")

    def pick(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    @property
    def model(self) -> ForwardModel:
        return model_of(*self.pick(*BAND).values())

    @property
    def values(self) -> dict[str, float]:
        """The sliders that the current model takes."""
        return self.pick(*(p.name for p in self.model.inputs if p.name in SLIDERS))

    @property
    def all_values(self) -> dict[str, float]:
        """The sliders of every model, shown or not."""
        return self.pick(*_INFERRED)

    @property
    def own_priors(self) -> dict[str, Any]:
        """The `priors` field, as options for a `ForwardModel`."""
        return {"priors": parse_priors(self.priors), "conserve_brightness": self.conserve}

    def assign(self, **values: Any) -> None:
        """Set parsed values in one update, unless together they make an impossible band."""
        model_of(*(values.get(name, getattr(self, name)) for name in BAND))
        self.param.update(**values)

    def reset(self, *names: str, **values: Any) -> None:
        """Return `names` to their defaults and set `values`, in one update."""
        self.assign(**{name: DEFAULTS[name] for name in names} | values)


for _p in SLIDERS.values():
    State.param.add_parameter(_p.name, param.Number(_p.fiducial, bounds=_p.slider, label=_p.title, doc=_p.help))

DEFAULTS = {name: p.default for name, p in State.param.objects().items() if name not in ("name", "dragging")}


@lru_cache(64)
def model_of(case: str, fmin: float | None, fmax: float | None, channels: int, conserve: bool) -> ForwardModel:
    low, high = paper_band(case)
    return ForwardModel.case(case, band=(fmin or low, fmax or high), channels=channels, conserve_brightness=conserve)


def parse(name: str, raw: Any) -> Any:
    """A setting's value, from what was typed into the page or a link."""
    declared = State.param[name]
    if isinstance(declared, param.List | param.ListSelector):
        return _parse_list(name, raw if isinstance(raw, list) else [raw])
    if isinstance(declared, param.Number):
        if raw in ("", None) and declared.default is None:
            return None
        text = raw.strip().replace("−", "-") if isinstance(raw, str) else raw
        return (checks.whole if isinstance(declared, param.Integer) else checks.number)(name, text, *declared.bounds)
    text = str(raw).strip()
    if isinstance(declared, param.Boolean):
        return _BOOLEANS[checks.choice(name, text.lower(), _BOOLEANS)]
    if isinstance(declared, param.Selector):
        spelled = {value.lower(): value for value in declared.objects}
        return checks.choice(name, spelled.get(text.lower(), text), list(declared.objects))
    if not re.match(declared.regex, text):
        raise ValueError(f"{name} = {text[:40]!r} is not allowed: it is too long, or not a name that the page offers")
    return text


def _parse_list(name: str, items: list[Any]) -> list[str]:
    declared = State.param[name]
    if isinstance(declared, param.ListSelector):
        return [checks.choice(name, item, declared.objects) for item in items]
    checks.whole(f"The number of {name}s", len(items), *declared.bounds)
    return [str(item) for item in items]
