"""What `--basic-auth` names: one password for everyone, or a JSON file with one for each user."""

import hmac
import json
import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

_PATH = re.compile(r"^[.~]*[/\\]|^[a-z]:[/\\]|json|\.(txt|csv|toml|ya?ml)$", re.IGNORECASE)


def _same(typed: str, password: str) -> bool:
    """Spaces at the ends do not count, as phones add them."""
    return hmac.compare_digest(*(text.strip().encode(errors="surrogatepass") for text in (typed, password)))


@dataclass(frozen=True)
class SharedPassword:
    """One password, with any name."""

    password: str = field(repr=False)

    def accepts(self, name: str, password: str) -> bool:
        """Whether this name and password may sign in."""
        return _same(password, self.password)

    def describe(self) -> str:
        """How people sign in, without the password."""
        return "Visitors sign in with any name and the one password."


@dataclass(frozen=True)
class PasswordFile:
    """A password for each name. The file is read at every sign-in, so users can be added during a class."""

    path: Path

    def read(self) -> dict[str, str]:
        """The passwords by name. A file that is missing or malformed is a ValueError."""
        try:
            users = json.loads(self.path.read_bytes())
        except OSError as error:
            raise ValueError(f"Cannot read {self.path}: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{self.path} is not JSON: {error}") from None
        if not isinstance(users, dict) or not users:
            raise ValueError(f'{self.path} is not allowed: list one or more users as {{"name": "password"}}')
        for name, password in users.items():
            if not (name.strip() and isinstance(password, str) and password.strip()):
                raise ValueError(f"User {name!r} in {self.path} is not allowed: give a name, and a password in quotes")
        return {name.strip(): password for name, password in users.items()}

    def accepts(self, name: str, password: str) -> bool:
        """Whether this name and password may sign in."""
        users = self.read()
        return name in users and _same(password, users[name])

    def describe(self) -> str:
        """How people sign in, without the passwords."""
        return f"Visitors sign in with the names and passwords in {self.path}."


def _looks_like_a_file(text: str) -> bool:
    path = Path(text)
    return bool(
        _PATH.search(text)
        or get_close_matches(path.suffix.lower(), [".json"], cutoff=0.75)
        or (len(path.parts) > 1 and path.parent.is_dir())
        or Path(f"{text}.json").is_file()
    )


def parse(text: str) -> SharedPassword | PasswordFile:
    """Check the value of `--basic-auth`.

    Parameters
    ----------
    text : str
        A password, or the path of a JSON file.

    Raises
    ------
    ValueError
        If it is empty, names a malformed file, or looks like the name of a file that is not there.
    """
    if not text.strip():
        raise ValueError("An empty --basic-auth is not allowed: give a password or a JSON file of them")
    if Path(text).is_file():
        passwords = PasswordFile(Path(text).absolute())
        passwords.read()
        return passwords
    if text.lstrip().startswith('{"'):
        raise ValueError("--basic-auth does not take JSON itself: save it in a file, and give the file's name")
    if _looks_like_a_file(text):
        raise ValueError(f"There is no file {text!r}: correct its name, or choose a password that is not like one")
    return SharedPassword(text)
