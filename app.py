"""The dashboard: `panel serve app.py --address 127.0.0.1`."""

from g21dash.ui.dashboard import build

build().servable()
