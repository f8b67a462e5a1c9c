"""Every private name of Panel's that the page uses. `docs/development.md` lists them.

None is read while the app starts, unless it is known to be there.
"""

from base64 import b64encode
from typing import Any

import panel as pn
from bokeh.models import ImportedStyleSheet
from panel import custom
from panel.io import document


class _Unlinked:
    """Drops Panel's linked style sheets. We use none, and a notebook would fetch them from a CDN."""

    def _process_param_change(self, changes: dict[str, Any]) -> dict[str, Any]:
        properties = super()._process_param_change(changes)  # type: ignore[misc]
        if "stylesheets" in properties:
            properties["stylesheets"] = [s for s in properties["stylesheets"] if not isinstance(s, ImportedStyleSheet)]
        return properties


class Row(_Unlinked, pn.Row):
    pass


class HTML(_Unlinked, pn.pane.HTML):
    pass


class JSComponent(_Unlinked, custom.JSComponent):
    """A component drawn by the JavaScript module in its class's `script`."""

    script = ""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # The browser would otherwise parse the script as TypeScript, again for each component.
        cls._esm = f'export {{render}} from "data:text/javascript;base64,{b64encode(cls.script.encode()).decode()}"'

    def receive(self, message: Any) -> None:
        """Act on what the script has sent."""

    def send(self, message: Any) -> None:
        """Send the script a message, which a page that is drawn later does not get."""
        self._send_msg(message)

    def _handle_msg(self, message: Any) -> None:
        self.receive(message)


def fix_message_queue() -> None:
    """Fix a race in Panel 1.9, the last release for Python 3.11, that can keep a reply from being sent.

    Messages queue while the socket is busy. One that joins the queue just as it is emptied stays there until the page
    next changes, and a slider that waits for that reply never changes it.
    """
    try:
        dispatch, queued, blocked = document._dispatch_msgs, document._WRITE_MSGS, document._WRITE_BLOCK
    except AttributeError:  # a release with another queue
        return

    async def dispatch_all(doc: Any) -> None:
        if doc in queued:
            blocked[doc] = True  # an earlier task may have lifted it, and then nothing would be written
        await dispatch(doc)

    document._dispatch_msgs = dispatch_all
