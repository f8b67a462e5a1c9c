import asyncio
from unittest.mock import Mock

import pytest
from bokeh.document import Document
from panel.io import document

from g21dash.ui import internals


@pytest.mark.skipif(not hasattr(document, "_WRITE_MSGS"), reason="later releases of Panel have another queue")
def test_a_message_queued_as_the_last_write_ends_is_still_sent(monkeypatch):
    internals.fix_message_queue()
    doc, sent, writes = Document(), [], []
    connection = Mock(_socket=object(), protocol=Mock(create=lambda _, events: events))

    def write(_, msg):
        sent.extend(msg)
        writes.append(asyncio.get_running_loop().create_future())
        return writes[-1:]

    async def race():
        document.schedule_write_events(doc, [connection], ["first"])
        await asyncio.sleep(0)
        writes[0].set_result(None)
        document.schedule_write_events(doc, [connection], ["second"])
        for _ in range(10):
            await asyncio.sleep(0)

    monkeypatch.setitem(document.extra_socket_handlers, object, write)
    asyncio.run(race())
    assert sent == ["first", "second"]
