import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from g21dash.cli import main, passwords


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("panel.serve", lambda *_, **__: pytest.fail("the server started"))
    Path("users.json").write_text(json.dumps({"ada": "hydrogen", "Zoë": "δTb"}))
    Path("class").mkdir()


def refusal(capsys, *options):
    assert main(["serve", *options]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    return message


@pytest.mark.parametrize("text", ["", "  "])
def test_an_empty_password_stops_the_server(text, capsys):
    assert "empty" in refusal(capsys, "--basic-auth", text)


@pytest.mark.parametrize(
    "text", ["user.json", "USERS.JSON ", "users.jsno", "users.jon", "users,json", "users", "~/list", "class/list"]
)
def test_a_mistyped_file_does_not_become_the_password(text, capsys):
    assert "no file" in refusal(capsys, "--basic-auth", text)


def test_json_itself_does_not_become_the_password(capsys):
    assert "hydrogen" not in refusal(capsys, "--basic-auth", '{"ada": "hydrogen"}')


@pytest.mark.parametrize(
    "content",
    [b"", b'{"a": "b",}', b"\xff", b"{}", b'["a"]', b'"a"', b"null", b'{"a": ""}', b'{"a": 12}', b'{" ": "b"}'],
)
def test_a_malformed_file_stops_the_server(content, capsys):
    Path("users.json").write_bytes(content)
    assert "users.json" in refusal(capsys, "--basic-auth", "users.json")


@pytest.mark.parametrize("prefix", ["a b", "/a/../b", "http://host/a", "a?b", "a//b", "(a)"])
def test_a_prefix_is_a_plain_path(prefix, capsys):
    assert "prefix" in refusal(capsys, "--prefix", prefix)


@pytest.mark.parametrize("text", ["hydrogen", "class", "21.106cm", "k3J/9x+Q=", "two words", "δTb"])
def test_ordinary_passwords_are_passwords(text):
    shared = passwords.parse(text)
    assert shared.accepts("anyone", text)
    assert not shared.accepts("anyone", "")
    assert text not in shared.describe() + repr(shared)


def test_each_user_has_their_own_password():
    users = passwords.parse("users.json")
    assert users.accepts("Zoë", "δTb")

    @given(st.sampled_from(["ada", "Zoë", "bob", ""]), st.text() | st.sampled_from(["hydrogen", "δTb", "users.json"]))
    def check(name, password):
        assert users.accepts(name, password) == ((name, password.strip()) in [("ada", "hydrogen"), ("Zoë", "δTb")])

    check()
