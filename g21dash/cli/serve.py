"""Serve the dashboard."""

import re
import secrets
from argparse import ArgumentParser, Namespace

from g21dash import checks
from g21dash.cli import passwords

_ICON = "/static/extensions/panel/images/favicon.ico"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", default=5006, help="(default: %(default)s)")
    parser.add_argument("--address", default="127.0.0.1", help="where to listen (default: this machine only)")
    parser.add_argument("--show", action="store_true", help="open the page in a browser")
    parser.add_argument("--allow-websocket-origin", action="append", metavar="HOST:PORT", help="the name others use")
    parser.add_argument("--basic-auth", metavar="PASSWORD_OR_JSON_FILE", help="make visitors sign in")
    parser.add_argument("--prefix", default="", metavar="PATH", help="serve at PATH/app, for a proxy that keeps PATH")


def _prefix(text: str) -> str:
    """A path with a slash before it and none after, or "" for none."""
    prefix = f"/{text.strip('/')}".removesuffix("/")
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", prefix, re.ASCII):
        raise ValueError(f"prefix = {text!r} is not allowed: give a path of letters, digits and dashes, such as /21cm")
    return prefix


def run(args: Namespace) -> None:
    port, prefix = checks.whole("port", args.port, 1, 65535), _prefix(args.prefix)
    users = None if args.basic_auth is None else passwords.parse(args.basic_auth)
    import panel as pn
    from tornado.web import RedirectHandler

    from g21dash.ui.dashboard import build
    from g21dash.ui.login import Login

    own = [f"{host}:{port}" for host in ("localhost", "127.0.0.1")]  # Bokeh lists only the first
    login = {"auth_provider": Login(users.accepts, prefix), "cookie_secret": secrets.token_hex(32)} if users else {}
    # Panel's addresses are relative, so they go astray under a prefix, or with a slash too few or too many.
    targets = {"/?": "/app", "/app/login": Login.login_url, "/favicon.ico": _ICON}
    redirects = [(path, RedirectHandler, {"url": prefix + to, "permanent": False}) for path, to in targets.items()]
    try:
        server = pn.serve(
            {"app": build},
            port=port,
            address=args.address,
            prefix=prefix,
            extra_patterns=redirects,
            websocket_origin=[*own, *(args.allow_websocket_origin or ())],
            show=args.show,
            start=False,
            verbose=False,
            **login,
        )
    except OSError as error:
        raise ValueError(f"Cannot listen on {args.address}:{port} ({error.strerror}): try another --port") from None
    print(f"g21dash is at http://{args.address}:{port}{prefix}/app (Ctrl+C stops it)", flush=True)
    if users:
        print(users.describe(), flush=True)
    server.run_until_shutdown()
