"""Signing in and out. Panel's own handlers fail on a wrong password, and lose the link and the prefix."""

import logging
from collections.abc import Callable
from typing import Any

import jinja2
from bokeh.server.auth_provider import AuthProvider
from tornado.web import RequestHandler

from g21dash import paths

_COOKIE = "user"  # the name under which Panel looks for a session's owner
_DAYS = 1


class _LoginPage(RequestHandler):
    @property
    def login(self) -> "Login":
        return self.application.auth_provider  # type: ignore[attr-defined]

    def _show(self, problem: str = "") -> None:
        self.set_header("Cache-Control", "no-store")
        self.write(
            self.login.template.render(
                login_endpoint=self.login.login_url,
                errormessage=problem,
                next=self.get_argument("next", ""),
                username=self.get_body_argument("username", ""),
            )
        )

    def get(self) -> None:
        self._show()

    def post(self) -> None:
        name, password = self.get_body_argument("username", ""), self.get_body_argument("password", "")
        try:
            accepted = name and self.login.accepts(name, password)
        except ValueError as error:
            logging.getLogger(__name__).error("Nobody can sign in. %s", error)
            self._show("The server cannot read its passwords. Tell whoever runs it.")
            return
        if not accepted:
            self._show("Wrong name or password.")
            return
        self.set_signed_cookie(
            _COOKIE,
            name,
            expires_days=_DAYS,
            path=self.login.prefix or "/",
            httponly=True,
            samesite="Lax",
            secure=self.request.headers.get("X-Forwarded-Proto") == "https",
        )
        # Only the link's settings are kept, so that no link can send a visitor on to another site.
        _, mark, query = self.get_argument("next", "").partition("?")
        self.redirect(f"{self.login.prefix}/app{mark}{query}", status=303)


class _LogoutPage(RequestHandler):
    def get(self) -> None:
        login: Login = self.application.auth_provider  # type: ignore[attr-defined]
        self.clear_cookie(_COOKIE, path=login.prefix or "/")
        self.redirect(login.prefix + login.login_url)


class Login(AuthProvider):
    """Keeps the page and its websocket from those who have not signed in.

    Parameters
    ----------
    accepts : callable
        Whether a name and a password may sign in. It raises a ValueError if it cannot tell.
    prefix : str
        The path under which the server is, such as "/21cm", or "".
    """

    login_url, login_handler = "/login", _LoginPage
    logout_url, logout_handler = "/logout", _LogoutPage

    def __init__(self, accepts: Callable[[str, str], bool], prefix: str) -> None:
        self.accepts, self.prefix = accepts, prefix
        self.template = jinja2.Template(paths.asset("login.html"))
        super().__init__()

    def get_user(self, handler: Any) -> str | None:
        """The name of whoever made a request, if they have signed in."""
        name = handler.get_signed_cookie(_COOKIE, max_age_days=_DAYS)
        return name.decode() if name else None
