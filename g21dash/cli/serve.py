"""Serve the dashboard."""

import secrets
from argparse import ArgumentParser, Namespace

from g21dash import checks, paths


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", default=5006, help="(default: %(default)s)")
    parser.add_argument("--address", default="127.0.0.1", help="where to listen (default: this machine only)")
    parser.add_argument("--show", action="store_true", help="open the page in a browser")
    parser.add_argument("--allow-websocket-origin", action="append", metavar="HOST:PORT", help="the name others use")
    parser.add_argument("--basic-auth", metavar="PASSWORD_OR_JSON_FILE", help="turn on Panel's login page")


def run(args: Namespace) -> None:
    port = checks.whole("port", args.port, 1, 65535)
    import panel as pn

    from g21dash.ui.dashboard import build

    own = [f"{host}:{port}" for host in ("localhost", "127.0.0.1")]  # Bokeh lists only the first
    login = {"basic_auth": args.basic_auth, "cookie_secret": secrets.token_hex(32)} if args.basic_auth else {}
    try:
        server = pn.serve(
            {"app": build},
            port=port,
            address=args.address,
            websocket_origin=[*own, *(args.allow_websocket_origin or ())],
            show=args.show,
            start=False,
            verbose=False,
            login_template=str(paths.ASSETS / "login.html"),
            **login,
        )
    except OSError as error:
        raise ValueError(f"Cannot listen on {args.address}:{port} ({error.strerror}): try another --port") from None
    print(f"g21dash is at http://{args.address}:{port}/app (Ctrl+C stops it)", flush=True)
    server.run_until_shutdown()
