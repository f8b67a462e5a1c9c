"""The Recover tab's settings."""

import param

from g21dash.analysis import compare
from g21dash.analysis.agreement import EACH
from g21dash.analysis.fit import DEFAULT_FOREGROUND, DEFAULT_SIGNAL
from g21dash.analysis.joint import MAX_SPECTRA
from g21dash.analysis.open_models import NOISES, foreground_titles
from g21dash.jobs import store
from g21dash.physics.parts import SIGNALS
from g21dash.spectrum import limits
from g21dash.ui.settings.fields import choice, plain
from g21dash.ui.settings.model import SLIDERS
from g21dash.ui.settings.results import NETWORK_NAMES

AUTO, CASE, EDGES, COMPARE = "auto", "case", "edges", "compare"
METHODS = {AUTO: "Whichever suits", CASE: "The sidebar's model", EDGES: "EDGES-style fit", COMPARE: "Compare models"}
RIPPLES = {"both": (False, True), "no": (False,), "yes": (True,)}
FIT = ("fit_foreground", "fit_signal", "sinusoid")
COMPARED = ("compare_foregrounds", "compare_signals", "compare_ripple", "compare_noises")
AVERAGE, BY_TIME, BEAM = "average", "time", "beam"
USES = {
    AVERAGE: "Average them",
    EACH: "Fit each",
    "odd-even": "Split: odd and even",
    "halves": "Split: halves",
    BY_TIME: "Split: by time",
    BEAM: "Fit through the beam",
}
OF_A_FILE = ("spectrum", "season", "time_bins", "flag_spikes", "bin_channels")


class RecoverSettings(param.Parameterized):
    source = choice(
        "Spectrum",
        {
            "sliders": "The sliders, with noise",
            "file": "My file",
            "1b": "Appendix A, Table 10",
            "1d": "Appendix A, Table 11",
        },
        "What to recover.",
    )
    method = choice(
        "Model", METHODS, "What to fit. A file that the sidebar's model cannot fit suits an EDGES-style fit."
    )
    recover_with = param.String(regex=rf"({NETWORK_NAMES})\Z", label="Network", doc="The network to recover with.")
    corner = choice("Corner plot", {"signal": "Signal", "rest": "The other parameters"}, "Which parameters it shows.")
    chain = param.String(regex=rf"(|{store.ID.pattern})\Z")
    fit_from = param.Number(None, bounds=(0, 1e5), label="Band (MHz)", doc="Leave out channels below this.")
    fit_to = param.Number(None, bounds=(0, 1e5), label="to", doc="Leave out channels above this.")
    spectrum = param.Integer(
        None, bounds=(1, limits.MAX_SPECTRA), label="Only spectrum", doc="Its number in the file. Empty takes them all."
    )
    season = choice("Many spectra", USES, "Fit their average, see whether they agree, or use their sidereal times.")
    time_bins = param.Integer(4, bounds=(2, MAX_SPECTRA), label="Bins of time", doc="The spectra in each are averaged.")
    flag_spikes = param.Boolean(label="Flag spikes", doc="Drop channels that stand 6σ from their neighbours.")
    bin_channels = param.Integer(
        None, bounds=(1, limits.MAX_CHANNELS), label="Channels in a bin", doc="Average this many neighbours."
    )
    fit_foreground = choice(
        "Foreground", plain(foreground_titles()), "The family, and its number of terms.", DEFAULT_FOREGROUND
    )
    fit_signal = choice("Signal", plain(SIGNALS), "The signal fitted with the foreground.", DEFAULT_SIGNAL)
    sinusoid = param.Boolean(label="Sinusoid", doc="Also fit a ripple, as a cable reflection would give.")
    compare_foregrounds = param.ListSelector(
        list(compare.FOREGROUNDS),
        objects=list(compare.foreground_titles()),
        label="Foregrounds",
        doc="Each family with its number of terms. svd is learned from simulated skies, and msf is maximally smooth.",
    )
    compare_signals = param.ListSelector(
        list(compare.SIGNALS), objects=list(SIGNALS), label="Signals", doc="Keep none, to see whether one is needed."
    )
    compare_ripple = choice(
        "Ripple",
        {"both": "With and without", "no": "Without", "yes": "With"},
        "A sinusoid, as from a cable reflection.",
    )
    compare_noises = param.ListSelector(
        list(NOISES),
        objects=list(NOISES),
        label="Noise",
        doc="White, a share of the sky's temperature, or correlated between neighbouring channels.",
    )
    assumed_height = param.Number(
        None,
        bounds=SLIDERS["height"].slider,
        label="Assumed height (m)",
        doc="The dipole's height as the fit or the correction believes it. Empty means the true one.",
    )
    correct = param.Boolean(
        label="Correct for the beam",
        doc="Divide the spectrum by the chromaticity factor of the assumed sky and beam, as EDGES did.",
    )
    times = param.Integer(
        1,
        bounds=(1, MAX_SPECTRA),
        label="Sidereal times",
        doc="Fit this many together. They are evenly spaced round the day, and share the observing time.",
    )
    file_sets_noise = param.Boolean(doc="The file has errors or records its hours, so Observing time does not apply.")
