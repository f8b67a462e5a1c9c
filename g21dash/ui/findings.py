"""A recovery in words and tables: the plain finding and the verdict, then the numbers."""

import numpy as np

from g21dash.analysis import verdict
from g21dash.analysis.result import LEAST_SQUARES, MCMC, NETWORK, Recovery
from g21dash.analysis.rivals import NO_SIGNAL, Rival
from g21dash.inference.estimate import Estimate
from g21dash.parameters import from_cube
from g21dash.physics.component import NONE
from g21dash.physics.signals.troughs import Trough
from g21dash.ui import markup
from g21dash.ui.markup import Markup, number

_FINDERS = {NETWORK: "The network finds", MCMC: "The exact posterior finds", LEAST_SQUARES: "The best fit has"}
_DRAWS, _POINTS = 400, 1024


def is_gross(recovery: Recovery) -> bool:
    """Whether the model misses the data so widely that nothing but another model can help."""
    return verdict.is_gross(recovery.likelihood, recovery.best)


def trough(recovery: Recovery) -> tuple[Estimate, Estimate | None]:
    """The depth in K of the quoted signal's deepest absorption, and its frequency in MHz if that is inside the band."""
    model, found, stated = recovery.model, recovery.parameters, recovery.answers[recovery.method].depth_k
    if isinstance(model.parts.signal, Trough):
        depth, centre = (found.get(name) or Estimate(*[model.fiducial[name]] * 3) for name in ("A", "nu0"))
        return stated or depth, centre
    freq = np.linspace(model.freq_mhz[0], model.freq_mhz[-1], _POINTS)
    draws = (
        recovery.best[None] if recovery.method == LEAST_SQUARES else recovery.answers[recovery.method].draws[:_DRAWS]
    )
    signals = model.on(freq).evaluate(from_cube(model.parameters, np.clip(draws, 0, 1)), signal_only=True)
    centre = Estimate.of(freq[signals.argmin(axis=1)])
    return recovery.depth_k, centre if freq[0] < centre.value < freq[-1] else None


def measured(estimate: Estimate, unit: str, scale: float = 1.0) -> str:
    """An estimate times `scale`, with its unit and any interval."""
    scaled = Estimate(*(scale * number for number in estimate))
    if scaled.high <= scaled.low:
        return f"{float(f'{scaled.value:.3g}'):,g} {unit}"
    value, low, high = map(scaled.rounded, scaled)
    return f"{value} {unit} ({low} to {high})"


def finding(recovery: Recovery) -> str:
    """What the quoted answer says of the signal, in a sentence; empty if it means nothing."""
    if recovery.model.parts.signal.name == NONE:
        return "This model has no signal, so none was looked for."
    if is_gross(recovery) or not recovery.model.signal_parameters:
        return ""
    finder, (depth, centre) = _FINDERS[recovery.method], trough(recovery)
    if recovery.quotes_best:
        finder = _FINDERS[LEAST_SQUARES]
    if depth.value <= 0:
        return f"{finder} no absorption in this band."
    deep = measured(depth, "mK", 1e3)
    if not centre:
        return f"{finder} absorption that reaches {deep} at the edge of the band."
    return f"{finder} a trough with a depth of {deep} at {measured(centre, 'MHz')}."


def headline(recovery: Recovery) -> Markup:
    """The finding and the verdict, in one box."""
    if recovery.pending and recovery.undetected:
        return markup.message("plain", "Pending.", "No signal is detected. Its upper limit is still to come.")
    if recovery.pending and not is_gross(recovery):
        waits_for = "its rivals" if recovery.rivals is None else "the exact posterior"
        return markup.message("plain", "Pending.", f"{finding(recovery)} The verdict waits for {waits_for}.")
    if recovery.undetected and not is_gross(recovery):
        heading, _, details = recovery.reason.partition(": ")
        return markup.message("warn", f"{heading}:", details)
    tone, heading = ("good", "Trusted.") if recovery.trusted else ("bad", "Not trusted.")
    return markup.message(tone, heading, f"{finding(recovery)} {recovery.reason}")


def bias_words(depth_k: Estimate, true_k: float) -> Markup:
    """How far a depth is from the one that was simulated, in mK and, if it has an interval, in sigmas."""
    gap, sigma = depth_k.value - true_k, (depth_k.high - depth_k.low) / 2
    size = f"{number(1e3 * gap, '+z,.0f' if abs(gap) > 0.01 else '+z.1f')} mK"
    size += f", or {abs(gap) / sigma:,.1f}σ" if sigma > 0 else ""
    found = f"The {'median' if sigma > 0 else 'best'} depth is {1e3 * depth_k.value:,.0f} mK"
    return markup.paragraph(markup.tag("b", f"Bias: {size}."), f" {found}, and the true one {1e3 * true_k:,.0f} mK.")


def bias(recovery: Recovery) -> Markup:
    """`bias_words` for a simulation whose checks have finished; otherwise empty."""
    if recovery.pending or not recovery.bias:
        return markup.join()
    return bias_words(recovery.depth_k, recovery.depth_k.value - recovery.bias[0] / 1e3)


def seconds(taken: float) -> str:
    return f"{taken:.1f} s" if taken >= 0.9995 else f"{1e3 * taken:.0f} ms"


def stated(recovery: Recovery) -> dict[str, dict[str, Estimate]]:
    """Each method's values, the quoted one first. Least squares has no errors until the exact posterior checks them."""
    found = {method: recovery.answers[method].parameters for method in (recovery.method, *recovery.answers)}
    if recovery.method != MCMC:
        found[LEAST_SQUARES] = {name: Estimate(*[e.value] * 3) for name, e in found[LEAST_SQUARES].items()}
    return found


def _parameters(recovery: Recovery) -> Markup:
    truth, methods, rows = recovery.truth, stated(recovery), []
    for p in recovery.model.parameters:
        quoted = recovery.parameters[p.name]
        cells = {method: recovery.cell(method, p.name) for method in methods}
        if recovery.method != MCMC:
            cells[LEAST_SQUARES] = f"[{quoted.rounded(methods[LEAST_SQUARES][p.name].value)}]"
        if truth:
            cells = {"Truth": quoted.rounded(truth[p.name]) if p.name in truth else "–", **cells}
        rows.append([p.label, *(cell.replace("-", "−") for cell in cells.values())])
    timed = [f"{method}, {seconds(recovery.answers[method].seconds)}" for method in methods]
    return markup.table(["", "Truth", *timed] if truth else ["", *timed], rows, "" if recovery.trusted else "doubted")


def _method_notes(recovery: Recovery) -> list[str]:
    notes = {method: recovery.answers[method].note for method in stated(recovery)}
    if recovery.method != MCMC:
        notes[LEAST_SQUARES] = (
            f"{notes[LEAST_SQUARES].partition(';')[0]}. Only the exact posterior can check its errors."
        )
    return [f"{method}: {note}" for method, note in notes.items()]


def _rival_row(rival: Rival) -> list[str]:
    name = f"{rival.name}{rival.detail}" + ("" if rival.has_signal or rival.name == NO_SIGNAL else ", and no signal")
    if rival.doubt:
        outcome = "Changes the answer" if rival.has_signal else "Not ruled out"
    else:
        outcome = "Answer survives" if rival.has_signal else "Ruled out"
    shift = f"{rival.parameter}, {rival.shift:,.1f}σ" if rival.parameter else "–"
    cells = [outcome, number(-rival.gain, "+z,.1f"), shift, f"{rival.change_mk:,.1f}"]
    return [name[0].upper() + name[1:], *(markup.tag("b", cell) if rival.doubt else cell for cell in cells)]


def numbers(recovery: Recovery) -> Markup:
    """Every method's values, what each method says of itself, and how the rivals fared."""
    if recovery.pending:
        heading = "Parameters, not yet checked"
    else:
        heading = "Parameters" if recovery.trusted else "Parameters, which are not a measurement"
    key = "Values in square brackets are not to be quoted."
    if recovery.method != LEAST_SQUARES:
        key = f"{recovery.method} is the method to quote, and intervals hold 68%. {key}"
    parts = [markup.tag("h3", heading), _parameters(recovery), markup.paragraph(key, css="soft")]
    parts.append(markup.bullets(_method_notes(recovery)))
    if recovery.rivals and not is_gross(recovery):
        header = ["", "Outcome", "Its χ² less this model's", "Largest shift", "Change in the signal (mK)"]
        parts += [markup.tag("h3", "Rival models"), markup.table(header, map(_rival_row, recovery.rivals), "rivals")]
    return markup.join(*parts)
