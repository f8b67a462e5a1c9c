import re

import pytest
from playwright.sync_api import expect

from tests.harness import Server, Visitor, chromium

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("runs"), G21DASH_ARES_PYTHON="") as server:
        yield server


@pytest.fixture
def visit(browser, server):
    """Opens pages. Any console error, outside request or server traceback fails the test."""
    visitors, logged = [], len(server.log)

    def visit(query="", size=(1366, 768), touch=False):
        visitors.append(Visitor(browser, server, query, size, touch))
        return visitors[-1]

    yield visit
    for visitor in visitors:
        visitor.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []
    records = re.split(r"^(?=\d{4}-\d\d-\d\d )", server.log[logged:], flags=re.MULTILINE)
    cut_short = "WebSocketClosedError"  # Tornado logs this when a page is closed while a message is on its way to it
    assert [record for record in records if "Traceback" in record and cut_short not in record] == []
