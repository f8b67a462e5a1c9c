"""Figures from "Extracting the Global 21cm signal from Cosmic Dawn and Epoch of Reionization in the presence of
Foreground and Ionosphere", by case and parameter."""

_REST = ("a0", "a1", "a2", "a3", "TEC", "T_e")
_ORDER = {
    "1": ("J_ref", "J_z0", "X_z0", "T_z0", "J_dz", "X_dz", "T_dz", *_REST),
    "2": ("fx_fxh", "f_star", "f_esc", "N_alpha", *_REST),
}


def _table(columns: dict[str, str]) -> dict[str, dict[str, float]]:
    return {case: dict(zip(_ORDER[case[0]], map(float, text.split()), strict=False)) for case, text in columns.items()}


# fmt: off
R2 = _table({  # Tables 4 and 6
    "1a": ".9809 .9957 .9865 .9911 .9826 .9830 .9874",
    "1b": ".9778 .9780 .9760 .9746 .9735 .9848 .9781 .9936 .9738 .9773 .9774",
    "1c": ".9553 .9442 .9534 .9534 .9482 .9487 .9574 .9757 .9494 .9534 .9568",
    "1d": ".9614 .9738 .9713 .9668 .9634 .9578 .9595 .9810 .9655 .9586 .9610 .9658 .9728",
    "2a": ".9906 .9893 .9863 .9952",
    "2b": ".9813 .9731 .9772 .9607 .9752 .9964 .9739 .9736",
    "2c": ".9839 .9675 .9756 .9579 .9812 .9957 .9773 .9743",
    "2d": ".9804 .9704 .9751 .9620 .9981 .9990 .9793 .9773 .9733 .9742",
})
RMSE = _table({  # Tables 5 and 7
    "1a": ".0337 .0175 .0329 .0253 .0353 .0370 .0312",
    "1b": ".0440 .0438 .0453 .0470 .0482 .0467 .0434 .0232 .0477 .0443 .0445",
    "1c": ".0608 .0675 .0621 .0645 .0650 .0584 .0642 .0449 .0639 .0621 .0599",
    "1d": ".0628 .0605 .0616 .0577 .0608 .0658 .0636 .0439 .0590 .0642 .0625 .0578 .0588",
    "2a": ".0174 .0287 .0334 .0176",
    "2b": ".0428 .0476 .0453 .0562 .0473 .0107 .0433 .0481",
    "2c": ".0395 .0540 .0507 .0567 .0410 .0276 .0503 .0533",
    "2d": ".0411 .0488 .0475 .0508 .0442 .0094 .0420 .0445 .0480 .0473",
})
MAPE = _table({  # Table 12
    "1d": "4.47 4.46 4.34 4.11 4.36 4.07 4.15 1.05 .26 .08 .07 .07 .07",
    "2d": "13.31 .86 4.91 .71 1.11 .33 .07 .07 .08 .07",
})
VARYING_PERCENT_ERROR = _table({  # Tables 8 and 9
    "1d": "1.138 .825 .610 3.828 2.930 2.872 .813 .391 2.638 .124 0 .010 .033",
    "2d": "19.822 1.480 4.511 1.611 1.803 2.209 .124 .345 .010 .055",
})
# Table 12's other rows, by signal and study, under our names. Each study had its own spectra. None: not constrained.
OTHER_STUDIES: dict[str, dict[str, dict[str, float | None]]] = {
    "turning-points": {
        "MCMC (Harker 2012)": {"nu_B": 3.77, "T_B": 591.43, "nu_C": .50, "T_C": 12.28, "nu_D": .22, "T_D": 39.15},
        "SVD (Rapetti 2020)": {"nu_A": 14.19, "T_A": 42.01, "nu_B": .52, "T_B": 257.22, "nu_C": 6.91, "T_C": .85,
                               "nu_D": .10, "T_D": 10.66, "nu_E": 1.75},
        "SVD (Tauscher 2021)": {"nu_B": .011, "T_B": None, "nu_C": .754, "T_C": 1.942, "nu_D": .278, "T_D": None},
    },
    "flattened-gaussian": {"SVD (Rapetti 2020)": {"A": .050, "nu0": .003, "w": .052, "tau": .683}},
    "gaussian": {
        "Least squares, F layer (Shen 2021)": {"A": 18.87, "nu0": .77, "w": 6.95},
        "Least squares, D layer (Shen 2021)": {"A": 24.53, "nu0": 5.69, "w": 66.85},
    },
    "tanh": {"The paper's network": dict(MAPE["1d"])},
    "physical": {"The paper's network": dict(MAPE["2d"])},
}
TURNING_POINT_COUNTS = {"Maximally smooth": 56, "Partially smooth": 99, "Polynomial, N = 5": 100}  # Bevins 2021
# fmt: on

# Where the true values of Tables 10 and 11 differ from the fiducial ones.
APPENDIX_TRUTH = {"X_dz": 2.82, "T_dz": 2.83, "a0": 3.30942, "a1": -2.40960}
