"""The manual's hosting commands, run on loopback, and the login in front of them."""

import json
import re
import shlex
import sys
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.conftest import ROOT
from tests.harness import Server, Visitor, free_port

COMMANDS = re.findall(r"^(?:g21dash|panel) serve .*", (ROOT / "docs/teaching.md").read_text("utf-8"), re.MULTILINE)
PASSWORD = "hydrogen"
USERS = json.dumps({"Zoë": PASSWORD})

# What the server first says on a websocket that is opened with a page's session token.
WEBSOCKET = """([url, token]) => new Promise((resolve) => {
    const socket = new WebSocket(url, ["bokeh", token])
    socket.onmessage = (event) => resolve(JSON.parse(event.data).msgtype)
    socket.onclose = () => resolve("closed")
})"""


def start(command, folder):
    port = free_port()
    (folder / "users.json").write_text(USERS)
    for theirs, ours in {
        "0.0.0.0": "127.0.0.1",
        "YOUR-MACHINE:5006": f"127.0.0.1:{port}",
        "PUBLIC-NAME": f"127.0.0.1:{port}",
        "PASSWORD": PASSWORD,
        "SECRET": "only-for-this-test-" * 3,
        "users.json": shlex.quote(str(folder / "users.json")),
    }.items():
        command = command.replace(theirs, ours)
    words = shlex.split(command)
    prefix = words[words.index("--prefix") + 1] if "--prefix" in words else ""
    line = [sys.executable, "-m", *words, "--address", "127.0.0.1"]
    return Server(folder / "runs", line, port=port, app=f"{prefix}/app".lstrip("/"))


def sign_in(visitor, password=PASSWORD, name="Zoë"):
    visitor.field("username").fill(name)
    with visitor.page.expect_navigation():
        visitor.type("password", password)


def assert_only_for_those_signed_in(browser, server, member):
    """The same websocket answers a visitor who has signed in, and not one who has not."""
    page = member.context.request.get(server.url).text()
    call = [f"ws{server.url.removeprefix('http')}/ws", re.search(r'"token":\s*"([^"]+)"', page)[1]]
    with closing(Visitor(browser, server, None)) as stranger:
        stranger.page.goto(server.url)
        expect(stranger.field("password")).to_be_visible()
        assert stranger.page.evaluate(WEBSOCKET, call) == "closed"
    assert member.page.evaluate(WEBSOCKET, call) == "ACK"


@pytest.mark.parametrize("kind", ["g21dash serve --address", "panel serve"])
def test_the_documented_commands(kind, browser, tmp_path):
    (command,) = (command for command in COMMANDS if command.startswith(kind))
    with start(command, tmp_path) as server, closing(Visitor(browser, server, None)) as visitor:
        visitor.page.goto(f"{server.url}?T_z0=14")
        sign_in(visitor, "helium")
        expect(visitor.page.get_by_role("alert")).to_contain_text("name or password")
        visitor.page.goto(f"{server.url}?T_z0=14")
        sign_in(visitor)
        expect(visitor.field("T_z0")).to_have_value("14")
        visitor.plots(1)
        assert_only_for_those_signed_in(browser, server, visitor)
        assert visitor.faults == []
        assert "Traceback" not in server.log


def test_every_documented_command_is_run():
    assert len(COMMANDS) == 3


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("hosting")


@pytest.fixture(scope="module")
def server(folder):
    """The documented server for a proxy, with a prefix and a file of users."""
    (command,) = (command for command in COMMANDS if "--prefix" in command)
    with start(command, folder) as server:
        yield server


def test_a_link_survives_wrong_passwords_under_a_prefix(browser, server, visit):
    assert server.url in server.log
    visitor, requested = visit(None), []
    visitor.page.on("request", lambda request: requested.append(request.url))
    visitor.page.goto(f"{server.url}?T_z0=14&fixed=a0&fixed=a1")
    for name, password in [("Zoë", "helium"), ('"><b>Bob', PASSWORD)]:
        sign_in(visitor, password, name)
        expect(visitor.page.get_by_role("alert")).to_have_text("Wrong name or password.")
        expect(visitor.field("username")).to_have_value(name)
    sign_in(visitor)
    expect(visitor.field("T_z0")).to_have_value("14")
    assert parse_qs(urlsplit(visitor.page.url).query)["fixed"] == ["a0", "a1"]
    visitor.plots(6)
    visitor.type("T_z0", 12)
    visitor.page.wait_for_url(re.compile(re.escape(server.url) + r"\?.*T_z0=12"))
    base = server.url.removesuffix("app")
    assert [url for url in requested if url.startswith("http") and not url.startswith(base)] == []
    assert visitor.context.request.get(f"{base}favicon.ico").ok
    assert_only_for_those_signed_in(browser, server, visitor)

    visitor.page.goto(f"{base}logout")
    visitor.page.goto(server.url)
    expect(visitor.field("password")).to_be_visible()


@pytest.mark.parametrize("ending", ["", "/", "/app/", "/login?next=/elsewhere"])
def test_nearby_addresses_lead_to_the_page(ending, server, visit):
    visitor = visit(None)
    visitor.page.goto(server.url.removesuffix("/app") + ending + "?T_z0=14")
    sign_in(visitor)
    expect(visitor.field("T_z0")).to_have_value("14")
    assert visitor.page.url.startswith(server.url + "?")


def test_the_file_of_users_can_change_during_a_class(folder, server, visit):
    visitor = visit(None)
    visitor.page.goto(server.url)
    (folder / "users.json").write_text("{")
    sign_in(visitor)
    expect(visitor.page.get_by_role("alert")).to_contain_text("cannot read its passwords")
    assert "users.json is not JSON" in server.log
    (folder / "users.json").write_text(json.dumps({"Zoë": PASSWORD, "Late": "lithium"}))
    sign_in(visitor, "lithium", "Late")
    visitor.plots(1)
