"""Fixes a race in Panel 1.9, the last release for Python 3.11, that can keep a reply from being sent.

Messages queue while the socket is busy. One that joins the queue just as it is emptied stays there until the page next
changes, and a slider that waits for that reply never changes it.
"""

from typing import Any

from panel.io import document

_dispatch = document._dispatch_msgs


async def _dispatch_all(doc: Any) -> None:
    if doc in document._WRITE_MSGS:
        document._WRITE_BLOCK[doc] = True  # an earlier task may have lifted it, and then nothing would be written
    await _dispatch(doc)


def fix_message_queue() -> None:
    if hasattr(document, "_WRITE_MSGS"):
        document._dispatch_msgs = _dispatch_all
