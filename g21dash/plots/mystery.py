"""The hidden-signal exercise."""

from dataclasses import replace

from g21dash.analysis.mystery import Mystery
from g21dash.parameters import Values
from g21dash.plots.spec import FREQUENCY, Plot, Series


def over_signal(signal: Plot, mystery: Mystery, values: Values, revealed: bool) -> Plot:
    """The signal panel with the mystery's data behind the student's curve, which has `values`."""
    model = mystery.network.model
    added = [Series("Mystery", "grey", 1e3 * mystery.signal_k, model.freq_mhz, kind="points", width=1.5, alpha=0.7)]
    if revealed:
        added += [
            Series("Truth", "ink", 1e3 * model.signal(**mystery.truth), model.freq_mhz, width=1.5),
            Series("Network", "Network", 1e3 * model.signal(**mystery.network_answer), model.freq_mhz, dash="dashed"),
        ]
    note = f"Your signal has χ² per channel {mystery.chi2_per_channel(values):,.2f}. {signal.note}"
    return replace(signal, series=[*added, *signal.series], note=note)


def mismatch(mystery: Mystery, values: Values) -> Plot:
    pulls = mystery.residual(values)
    series = [
        Series("Mystery less your signal", "signal", pulls, width=1.2),
        Series("±2σ", "grey", 0 * pulls - 2, extra=0 * pulls + 2, kind="band", alpha=0.35),
    ]
    note = f"χ² per channel: {mystery.chi2_per_channel(values):,.2f} (1 is a perfect match)"
    freq = mystery.network.model.freq_mhz
    return Plot("mismatch", "Still to explain", FREQUENCY, "Residual (σ)", series, freq, note, redshift_axis=True)
