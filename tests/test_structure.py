import ast
import re
import subprocess
import sys
import tomllib

import pytest

from tests.conftest import ROOT

LAYERS = [
    "release",
    "checks",
    "paths",
    "npz",
    "parallel",
    "spreadsheet",
    "display",
    "upgrade",
    "parameters",
    "physics",
    "spectrum",
    "records",
    "inference",
    "networks",
    "analysis",
    "paper",
    "jobs",
    "plots",
    "ui",
    "cli",
]
ONLY_IN = {
    "tensorflow": "networks/keras_",
    "keras": "networks/keras_fit.py",
    "holoviews": ("plots/elements.py", "plots/printing.py", "plots/notebook.py"),
    "ares": "physics/ares_script.py",
    "astropy": "spectrum/",
    "h5py": "spectrum/hdf5.py",
    "openpyxl": "spectrum/formats.py",
    "bokeh": ("ui/", "plots/notebook.py"),
    "param": "ui/",
    "panel": ("ui/", "cli/serve.py"),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    package = ROOT / "g21dash"
    files = [*package.glob(f"{layer}.py"), *package.glob(f"{layer}/**/*.py")]
    assert files
    for path in files:
        for name in imports(path):
            top, _, rest = name.partition(".")
            assert top, f"{path} has a relative import"
            assert top != "g21dash" or LAYERS.index(rest.partition(".")[0]) <= LAYERS.index(layer), (path, name)
            assert path.relative_to(package).as_posix().startswith(ONLY_IN.get(top, "")), (path, name)


def by_position(node):
    """Whether `node` takes a case's name apart, tests for one case, or picks a model's parameter by its place."""
    match node:
        case ast.Subscript(value=value, slice=ast.Constant(value=int()) | ast.UnaryOp() | ast.Slice()):
            return re.search(r"\b(case|preset|model\.name|inputs|(signal_)?parameters)$", ast.unparse(value))
        case ast.Call(func=ast.Attribute(value=value, attr="startswith" | "endswith")):
            return re.search(r"\b(case|preset|model\.name)$", ast.unparse(value))
        case ast.Compare(left=left, comparators=others):
            sides = [ast.unparse(side) for side in (left, *others)]
            is_case = any(re.search(r"\b(case|preset|model\.name)$", side) for side in sides)
            return is_case and any(re.search(r"'([12][a-d]?|[a-d]+)'", side) for side in sides)
    return False


def test_the_page_knows_no_case_by_its_letter_and_no_parameter_by_its_place():
    for code in ("state.case[0]", "model.inputs[-2:]", "case.endswith('d')", "model.name in ('1a', '2a')"):
        assert by_position(ast.parse(code, mode="eval").body), code
    paths = [path for layer in ("ui", "plots") for path in (ROOT / "g21dash" / layer).rglob("*.py")]
    nodes = ((path.name, node) for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8"))))
    assert [(name, ast.unparse(node)) for name, node in nodes if by_position(node)] == []


def test_the_api_is_light_and_the_server_has_no_tensorflow():
    code = """
import sys, g21dash
g21dash.Network.pretrained("1d").interval(g21dash.ForwardModel.case("1d").observe())
g21dash.Spectrum.from_bytes(b"freq_mhz,T_k\\n50,4000\\n60,3000", "plain.csv")
assert not {"pandas", "astropy", "h5py", "openpyxl"} & set(sys.modules)
assert not {"panel", "bokeh", "tensorflow", "keras", "sklearn", "ares"} & set(sys.modules)
from g21dash.ui import dashboard
for tab in dashboard.TABS:
    dashboard.open_link({"tab": [tab]})
assert not {"tensorflow", "keras"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_both_lists_of_packages_agree_and_leave_out_pypis_ares():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    listed = re.findall(r"- ([\w-]+)(>=[\d.,<]+)", (ROOT / "environment.yml").read_text("utf-8"))
    conda = {name.removesuffix("-base") + least for name, least in listed if name != "python"}
    assert conda == {name for name in project["dependencies"] if not name.startswith("tensorflow")}
    extras = [name for extra in project["optional-dependencies"].values() for name in extra]
    assert not any(name.startswith("ares") for name in [*conda, *extras])
