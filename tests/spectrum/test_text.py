import numpy as np
import pytest

from g21dash.spectrum import MAX_BYTES, MAX_CHANNELS, ReadOptions, Spectrum, preview

FREQ = [50.0, 62.5, 75.0, 100.0]
SKY = [6476.25, 3707.5, 2350.125, 1144.75]
HEADER = "Frequency [MHz],Tsky [K]\n"
BODY = "50,6476.25\n62.5,3707.5\n75,2350.125\n100,1144.75\n"
CLEAN = HEADER + BODY


def read(text, **options):
    return Spectrum.from_bytes(text.encode(), "sky.csv", **options)


def table(header, *columns):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def extra(name, *cells):
    return table(f"freq_mhz,T_k,{name}", FREQ, SKY, cells)


SAME = {
    "tabs": CLEAN.replace(",", "\t"),
    "uneven tabs": CLEAN.replace(",", "\t").replace("50\t", "50\t\t"),
    "spaces": CLEAN.replace(",", " "),
    "no-break spaces": CLEAN.replace(",", " ").replace("50 ", "50\u00a0"),
    "remarks": BODY.replace(",", " ").replace("\n", " 7 // dry\n", 1),
    "bars": CLEAN.replace(",", " | "),
    "bare units in spaced header": "Frequency MHz Temperature K\n" + BODY.replace(",", " "),
    "long names in spaced header": "Channel centre (MHz) Sky temperature (K)\n" + BODY.replace(",", " "),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "decimal comma and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal comma": HEADER + '50,"6476,25"\n"62,5","3707,5"\n75,"2350,125"\n100,"1144,75"',
    "thousands commas": HEADER + '50,"6,476.25"\n62.5,"3,707.5"\n75,"2,350.125"\n100,"1,144.75"',
    "thousands points": "f [MHz];T [K]\n50;6.476,25\n62,5;3.707,5\n75;2\u00a0350,125\n100;1.144,75",
    "fortran": CLEAN.replace("6476.25", "6.47625D+03"),
    "windows": "\ufeffsep=,\r\n" + CLEAN.upper().replace("\n", ",\r\n") + ",,\r\n",
    "old mac": CLEAN.replace("\n", "\r"),
    "empty rows": CLEAN.replace("\n", "\n \n,\n"),
    "title": "Sky temperature by frequency,\nHours,1000\nSite,-26.7,116.6\n\n" + CLEAN,
    "title alone": "Run 7 of 2024\n" + BODY,
    "comments": "# sky spectrum\n" + BODY.replace("\n", " # fine\n% next\n"),
    "commented header": "# from the roof\n# freq (MHz)  sky temperature (K)\n" + BODY.replace(",", " "),
    "units row": "frequency,temperature\nMHz,K\n" + BODY,
    "row of dashes": HEADER + "-,-\n" + BODY,
    "code fence": f"```csv\n{CLEAN}```\n",
    "no header": BODY,
    "other language": "Taajuus,Lämpötila\n" + BODY,
    "swapped and descending": table("", SKY[::-1], FREQ[::-1]),
    "index and remarks": table(",nu_mhz,T_k,Remarks", range(4), FREQ, SKY, ["ok", "", "a b", ""]),
    "empty error column": extra("sigma", "", "", "", ""),
    "rows": "50,62.5,75,100\n6476.25,3707.5,2350.125,1144.75",
    "labelled rows": "Frequency [MHz] 50 62.5 75 100\nT [K] 6476.25 3707.5 2350.125 1144.75",
    "gaps": HEADER + "40,\n41,NaN\n#N/A,3\n43,n/a\n" + BODY,
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_ways_to_write_one_table(text):
    assert read(text) == Spectrum(FREQ, SKY)


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(("temperature_unit", "scale"), [("K", 1), ("mK", 1000), ("µK", 10**6)])
@pytest.mark.parametrize("unit", ["MHz", "Hz", "kHz", "GHz", "z"])
def test_units_come_from_the_header_or_the_sky(unit, temperature_unit, scale, labelled):
    freq = np.array(FREQ)
    axis = {"MHz": freq, "Hz": freq * 1e6, "kHz": freq * 1e3, "GHz": freq / 1e3, "z": 1420.405752 / freq - 1}[unit]
    spectrum = read(table(f"x [{unit}],y [{temperature_unit}]" * labelled, axis, np.multiply(SKY, scale)))
    np.testing.assert_allclose([spectrum.freq_mhz, spectrum.temperature_k], [FREQ, SKY], rtol=1e-14)
    assert any("Galactic sky" in note for note in spectrum.notes) != labelled


REFUSED = [
    ("", "empty"),
    (HEADER, "no rows of numbers"),
    ("50\n60\n70\n", "frequencies are missing"),
    (CLEAN + "75,2350\n", "repeated, '75' at line 4 and '75' at line 6"),
    (CLEAN + "0,2350\n", "'0' at line 6 is not positive"),
    (CLEAN + "5e7,2350\n", "line 6 .* unit"),
    ("z,T [K]\n-1,0.1\n10,0.2", "'-1' at line 2 is not positive"),
    *[(CLEAN + f"80,{bad}\n", "line 6 .*cannot be a temperature") for bad in ("inf", 1e30, -999, -9999.0, 99999, 0)],
    *[(CLEAN + f"80,{bad}\n", "line 6 is not a number") for bad in ("high", "#DIV/0!", "(3)", "10²")],
    (HEADER + "about 40,9000\n" + BODY, "'about 40' at line 2"),
    ("about 40,9000\n" + BODY, "'about 40' at line 1"),
    (BODY + "80,-999\n", "line 5 is a placeholder"),
    (CLEAN + "110\n", "Line 6.* 1 values"),
    (HEADER + "50,5,6476,25\n62,5,3707,5\n", "names 2 columns but the rows have 4"),
    ("f [MHz];T [K]\n50;6,476\n60;4,105\n", "'6,476' on line 2 may be a decimal mark"),
    (table("", FREQ, SKY, SKY), "'column 3' with frequency_column .* temperature_column"),
    (table("", FREQ, [0, -0.1, -0.2, 0.01]), "frequency_column"),
    (table("freq,T", FREQ, [0, -0.1, -0.2, 0.01]), "K, mK, uK with temperature_unit"),
    (table("x,T [K]", FREQ, [0, -0.1, -0.2, 0.01]), "MHz, z with frequency_unit"),
    *[(table(f"freq_mhz,{name}", FREQ, SKY), "supported unit") for name in ("T [10 µK]", "S (Jy)", "log10 T [K]")],
    (table("f [MHz],T_sky [K],T_ant [K]", FREQ, SKY, SKY), "temperature_column"),
    (table("freq,a,Tres1 [K],Tres2 [K]", FREQ, SKY, SKY, SKY), "which column holds the temperature"),
    (CLEAN + CLEAN, "holds 2 spectra"),
    ("1;2\nfreq\nT\n", "Line 1"),
    (table("freq,Tsky [K],Tsky + noise [K]", FREQ, SKY, SKY), "temperature_column"),
    (extra("mask", 1, 1, 0, 1), "weight_column .* flag_column"),
    (extra("weight", 1, -1, 0, 1), "line 3 is negative"),
    (extra("weight", 0, 0, 0, 0), "no usable channels"),
    (extra("sigma", 1, 0, 1, 1), "error '0' at line 3"),
    (extra("error [%]", 1, 1, 1, 1), "not in K, mK or uK"),
    (CLEAN.encode("utf-16-le").decode(), "not UTF-8"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(ValueError, match=message) as caught:
        read(text)
    assert preview(text.encode(), "sky.csv").problem == str(caught.value)


@pytest.mark.parametrize(
    "text",
    [extra("Weight", 1, 0, 2, 1), extra("flag", 0, 4, "", 0), extra("flagged", "FALSE", "TRUE", "no", "false")],
)
def test_masked_rows_are_dropped_whatever_they_hold(text):
    spectrum = read(text.replace("3707.5", "broken"))
    assert spectrum.freq_mhz.tolist() == [50, 75, 100]
    assert any(note.startswith("Dropped 1 of 4") for note in spectrum.notes)


def test_errors_have_their_own_unit_or_the_temperatures():
    assert read(extra("sigma [mK]", 1, 2, 3, 4)).sigma_k.tolist() == [0.001, 0.002, 0.003, 0.004]
    assert read(extra("T_err", 1, 2, 3, 4)).sigma_k.tolist() == [1, 2, 3, 4]
    assert read(extra("sigma_k", 1, 2, 3, 4), temperature_unit="mk").sigma_k[0] == 0.001
    assert read(extra("sigma", 1, 2, 3, 4), error_column="none").sigma_k is None


def test_signals_may_be_zero_negative_or_pass_through_a_sentinel():
    spectrum = read(table("freq [MHz],T21 [mK]", [*FREQ, 110, 120], [0, "−990", -999, -980, -99, 25]))
    assert spectrum.temperature_k.tolist() == [0, -0.99, -0.999, -0.98, -0.099, 0.025]


@pytest.mark.parametrize("header", ["freqMHz,TmK", "FREQ_MHZ,T21_MK", "# nu (MHz),dTb (m K)", "f,T\nMHz,mK"])
def test_ways_to_state_millikelvin(header):
    assert read(table(header, [50, 60], [-20, -150])) == Spectrum([50, 60], [-0.02, -0.15])


def test_options_settle_a_bare_table():
    text = table("", [1, 2, 3, 4], SKY, FREQ, [0, 0, 1, 0])
    spectrum = read(text, frequency_column=3, temperature_column="2", error_column="Column 1", flag_column=4)
    assert spectrum == Spectrum([50, 62.5, 100], [6476.25, 3707.5, 1144.75], [1, 2, 4])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperature_column": 3}, "from 1 to 2"),
        ({"temperature_column": "none"}, "not allowed"),
        ({"temperature_column": 1.5}, "a name or a number"),
        ({"frequency_column": 1, "error_column": 1}, "both"),
        ({"frequency_unit": "THz"}, "choose from MHz"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        read(CLEAN, **options)


def test_preview_shows_what_was_settled_before_a_question():
    data = table("freq [MHz],T,Tb,t", FREQ, SKY, [1] * 4, SKY).encode()
    shown = preview(data, "sky.txt")
    assert shown.columns == ("freq [MHz]", "T", "Tb", "t #2")
    assert shown.head[0] == ["50.0", "6476.25", "1.0", "6476.25"]
    assert (shown.taken, shown.spectrum) == (ReadOptions(frequency_column="freq [MHz]"), None)
    shown = preview(data, "sky.txt", temperature_column=4, flag_column="none")
    assert shown.taken == ReadOptions("freq [MHz]", "t #2", None, None, "none", "MHz", "K")
    assert (shown.spectrum, shown.problem) == (Spectrum(FREQ, SKY), None)


def test_limits():
    assert "20 MB" in preview(bytes(MAX_BYTES + 1), "sky.csv").problem
    for text in (HEADER + "1,2\n" * (MAX_CHANNELS + 1), ("1," * MAX_CHANNELS + "1\n") * 2):
        with pytest.raises(ValueError, match="200,000"):
            read(text)


def test_edges_figure_1(edges_folder):
    spectrum = Spectrum.read(edges_folder / "figure1_plotdata.csv")
    assert len(spectrum.freq_mhz) == 123
    assert spectrum.freq_mhz[[0, -1]].tolist() == [51.184082, 98.840332]
    assert spectrum.temperature_k[[0, -1]].tolist() == [4645.468619, 859.822813]
    with pytest.raises(ValueError, match="line 2 is a placeholder"):
        Spectrum.read(edges_folder / "figure1_plotdata.csv", weight_column="none")


@pytest.mark.parametrize(
    ("column", "channels", "lowest"), [("H1: T21 [K]", 98, -0.497588), ("h2", 100, -0.5597), (17, 123, -0.557286)]
)
def test_edges_figure_2_asks_and_takes_each_columns_own_weights(edges_folder, column, channels, lowest):
    path = edges_folder / "figure2_plotdata.csv"
    with pytest.raises(ValueError, match=r"H1: T21.*P8: T21.*temperature_column"):
        Spectrum.read(path)
    spectrum = Spectrum.read(path, temperature_column=column)
    assert (len(spectrum.freq_mhz), spectrum.temperature_k.min()) == (channels, lowest)
