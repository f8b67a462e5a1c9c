"""The page around the components."""

import base64
from typing import Any

import param

from g21dash.paths import asset
from g21dash.ui.offline import JSComponent


class Browser(JSComponent):
    """Its only message to the server is the list of the run ids that it remembers, oldest first."""

    look = param.Dict({}, doc="Set as data attributes on the page's root, for its style sheet.")
    link = param.String()

    _esm = asset("browser.js")

    def call(self, action: str, argument: Any) -> None:
        """Run one of the actions in `browser.js`."""
        self._send_msg({"action": action, "argument": argument})

    def download(self, name: str, data: bytes) -> None:
        """Save `data` as a file."""
        self.call("save", {"name": name, "data": base64.b64encode(data).decode()})
