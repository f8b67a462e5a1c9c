"""The manual's examples run, its links lead somewhere, and its generated tables are current."""

import re
import shlex

import pytest

from g21dash import parameters
from g21dash.cli import main
from g21dash.paper.reproduce import markdown
from g21dash.paper.scoreboard import Scoreboard
from g21dash.physics.parts import declared
from g21dash.ui import lessons
from tests.conftest import ROOT

PAGES = {path: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def blocks(text, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [path for path in PAGES if blocks(PAGES[path], "python|sh")], ids=lambda path: path.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in blocks(PAGES[page], "python|sh"):
        if language == "python":
            exec(code, names)
        else:
            assert [main(shlex.split(line)[1:]) for line in code.splitlines()] == [0] * code.count("\n")


def test_the_example_lesson_parses():
    ((_, text),) = blocks(PAGES[ROOT / "docs" / "teaching.md"], "text")
    assert lessons.parse("example", text).steps[0].settings == {"case": "1d", "TEC": 60}


def test_generated_tables_are_current():
    assert parameters.table(declared().values()) in PAGES[ROOT / "docs" / "physics.md"]
    for table in (Scoreboard.bundled().summary(), Scoreboard.bundled().ladder()):
        assert markdown(table) in PAGES[ROOT / "docs" / "networks.md"]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = page.parent / file if file else page
        assert target.exists(), file
        headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor
