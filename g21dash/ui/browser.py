"""The page around the components."""

import base64
from typing import Any

from g21dash.paths import asset
from g21dash.ui import wire


class Browser(wire.Wired):
    """Its only message to the server is the list of the run ids that it remembers, oldest first."""

    script = wire.SCRIPT + asset("browser.js")

    def __init__(self) -> None:
        super().__init__(height=0)
        self.show({}, "")

    def show(self, look: dict[str, Any], link: str) -> None:
        """Set the page's address, and `look` as data attributes on its root, for its style sheet."""
        self.look, self.link = look, link
        self.publish({"look": look, "link": link})

    def call(self, action: str, argument: Any) -> None:
        """Run one of the actions in `browser.js`."""
        self.send({"action": action, "argument": argument})

    def download(self, name: str, data: bytes) -> None:
        """Save `data` as a file."""
        self.call("save", {"name": name, "data": base64.b64encode(data).decode()})
