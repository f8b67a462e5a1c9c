"""What a column's name says about its role and unit."""

import re
from functools import lru_cache

from g21dash.spectrum.options import FREQUENCY_UNITS, TEMPERATURE_UNITS

_UNITS = {unit.lower(): unit for unit in (*FREQUENCY_UNITS, *TEMPERATURE_UNITS) if unit != "z"}
_UNITS |= {"kelvin": "K", "kelvins": "K", "millikelvin": "mK", "hertz": "Hz", "megahertz": "MHz", "gigahertz": "GHz"}
_UNITS |= dict.fromkeys(("µk", "μk", "microkelvin"), "uK")  # the micro sign, and the Greek letter
_FOREIGN = re.compile(r"nk|[mk]?jy|dbm?|thz|celsius|degc|log|ln|lg|percent|pct|rel(ative)?")
_ROLES = {  # the first that matches a word wins
    "flag": re.compile(r"flag(s|ged)?|bad"),
    "weight": re.compile(r"weights?|wg?ts?|good|valid|use"),
    "mask": re.compile(r"mask(s|ed)?|rfi"),
    "error": re.compile(r"t?(sig(ma)?|err(ors?)?)|σ|unc(ertaint(y|ies))?|std(d?ev|err)?|sd|noise|rms"),
    "frequency": re.compile(r"fre[qc]\w*|nu|ν"),
    "redshift": re.compile(r"redshifts?"),
    "temperature": re.compile(r"temp\w*|[dδ]?t(b|sky|ant|antenna|a|obs|res|model)?|sky|signal|spectrum|brightness"),
}
_LETTERS = {"f": "frequency", "z": "redshift", "w": "weight"}
_DERIVED = re.compile(r"(t|sky)?(res(id\w*)?|model|fit|fg)|foreground|21|signal|expected|predicted")
_CLOCKS = {"lst": re.compile(r"lsts?|sidereal"), "time": re.compile(r"(time|date|day|night|m?jd|scan)\w*|utc?|gha")}
_OF_CLOCKS = re.compile(r"h(rs?|ours?)?|deg\w*|rad\w*|local|obs|start|id|n(o|um\w*)|index|in|array|[ds]")


def words(name: str) -> set[str]:
    """The words and numbers in `name`, in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[kMG]Hz)|(?<=[a-z]{2})(?=[A-Z][a-z]{2})", " ", name)
    spaced = re.sub(r"(?<=[Tb])(?=mK)", " ", re.sub(r"(?<=[\[(][muµμ]) (?=K)", "", spaced))
    return set(re.findall(r"[^\W\d_]+|\d+", spaced.lower()))


@lru_cache(4096)
def unit(name: str) -> str | None:
    """The unit that `name` states: one that we know, "?" for any other, None if it states none."""
    found = words(name)
    known = {_UNITS[word] for word in found if word in _UNITS}
    scaled = re.search(r"\d\s*(?:[kmg]?hz|[muµμ]?k)\s*[\])]|k\s*(?:\^|\*\*|²|2\])|1\s*\+\s*z|z\s*\+\s*1", name.lower())
    if scaled or len(known) > 1 or any(map(_FOREIGN.fullmatch, found)):
        return "?"
    if known:
        return known.pop()
    if found & {"z", "redshift", "redshifts"}:
        return "z"
    return "?" if re.search(r"[%°]|\[\s*[^\]\s-]", name) else None


@lru_cache(4096)
def role(name: str) -> str | None:
    """One of frequency, redshift, temperature, error, weight, flag and mask; None if `name` does not say."""
    found, stated = words(name), unit(name)
    if found & {"width", "bandwidth", "resolution", "var", "variance"}:
        return None
    if "+" in name or found & {"with", "without", "plus", "no", "free"}:
        found.discard("noise")  # "sky + noise" is a temperature
    roles = [key for key, pattern in _ROLES.items() if any(map(pattern.fullmatch, found))]
    spectral = stated in FREQUENCY_UNITS and stated != "z"
    if "error" in roles and (spectral or "frequency" in roles):
        return None
    if stated in TEMPERATURE_UNITS:
        return "error" if "error" in roles else "temperature"
    if spectral:
        return "frequency"
    return roles[0] if roles else next((key for letter, key in _LETTERS.items() if letter in found), None)


def is_axis(name: str) -> bool:
    """Whether `name` is that of frequencies or redshifts."""
    return role(name) in ("frequency", "redshift")


def is_derived(name: str) -> bool:
    """Whether `name` is that of a model, a residual or a recovered signal rather than a measurement."""
    return any(map(_DERIVED.fullmatch, words(name)))


def is_unit(cell: str) -> bool:
    """Whether `cell` holds a unit and nothing else."""
    found = words(cell)
    return len(found) == 1 and all(word in _UNITS or _FOREIGN.fullmatch(word) for word in found)


def tag(name: str) -> set[str]:
    """The words that tie a weight, flag or error to one temperature column: "H1" in "H1: Weight"."""
    patterns = [_ROLES[key] for key in ("flag", "weight", "mask", "error")]
    return {word for word in words(name) - {"w", *_UNITS} if not any(p.fullmatch(word) for p in patterns)}


def clock(name: str) -> str | None:
    """What `name` is that of: "lst" for sidereal times, "time" for dates and other times, or else None."""
    found = {word for word in words(name) if not _OF_CLOCKS.fullmatch(word)}
    kinds = {next((kind for kind, pattern in _CLOCKS.items() if pattern.fullmatch(word)), None) for word in found}
    return None if None in kinds or not kinds else "lst" if "lst" in kinds else "time"


def is_about(name: str) -> bool:
    """Whether an array of text with this name tells of the numbers: their unit, or their time."""
    return bool(words(name) & {"unit", "units"} or clock(name))


def labelled(name: str, stated: object) -> str:
    """`name` with the unit that the file states for it, if any."""
    return f"{name[:70]} [{stated}]" if stated is not None and str(stated).strip() else name


def with_stated_units(labels: list[str], remarks: list[str]) -> list[str]:
    """The labels, completed by remarks such as "column 3: error in mK" or "temperatures in mK"."""
    phrases = [phrase.strip() for remark in remarks[-200:] for phrase in re.split(r"[,;]|\. ", remark[:500])]
    numbered = [m for phrase in phrases if (m := re.match(r"(?i)(?:col(?:umn)?\W*)(\d{1,5})\W+(.+)", phrase))]
    first = int(all(int(found[1]) for found in numbered))
    said = {int(found[1]) - first: found[2] for found in numbered}
    # A phrase with a number, such as "receiver at 300 K", gives a value and not a column's unit.
    plain = [p for p in phrases if unit(p) not in (None, "z") and role(p) and not re.search(r"\d", p.replace("21", ""))]
    result = []
    for i, label in enumerate(labels):
        about = [p for p in plain if role(p) == role(label) and is_derived(p) <= is_derived(label)]
        stated = {unit(p) for p in ([said[i]] if i in said else about)} - {None, "z"}
        if not label.strip():
            label = said.get(i, "")
        elif unit(label) is None and len(stated) == 1:
            label = labelled(label, stated.pop())
        result.append(label)
    return result
