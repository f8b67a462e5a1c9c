"""A class of 30 on one server, on loopback. Each visitor speaks the page's own websocket messages."""

import asyncio
import json
import random
import re
import sys
import tempfile
import time
from contextlib import suppress

import numpy as np
import psutil
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

from benchmarks.common import figure, heading, row
from tests.harness import Server

CLASS = 30


def components(node):
    """Every group of controls in a document, as (look, id)."""
    if isinstance(node, dict):
        data = node.get("attributes", {}).get("data")
        if isinstance(data, dict) and "look" in data.get("attributes", {}) and "hint" in data["attributes"]:
            yield data["attributes"]["look"], node["id"]
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from components(child)


def entries(**values):
    return {"type": "map", "entries": list(values.items())}


class Student:
    async def arrive(self, url):
        page = await AsyncHTTPClient(max_clients=CLASS).fetch(url, request_timeout=120)
        token = re.search(r'"token":\s*"([^"]+)"', page.body.decode())[1]
        address = url.partition("?")[0].replace("http", "ws", 1) + "/ws"
        self.socket = await websocket_connect(
            HTTPRequest(address, connect_timeout=120, request_timeout=120), subprotocols=["bokeh", token]
        )
        self.socket.protocol.set_nodelay(True)  # as browsers do
        self.replied, self.seen, self.waiting = asyncio.Event(), [], asyncio.get_running_loop().create_future()
        await self.socket.read_message()
        self.reader = asyncio.create_task(self._read())
        self._send("PULL-DOC-REQ", {})
        self.controls = dict(components(json.loads(await self.waiting)))
        self._event("document_ready", entries())
        return self

    async def _read(self):
        while (frame := await self.socket.read_message()) is not None:
            if isinstance(frame, str):
                if frame.startswith('{"doc"'):
                    self.waiting.set_result(frame)
                if "replies" in frame and frame.startswith('{"events"'):
                    self.replied.set()
                self.seen += re.findall(r"number \d+ in the queue|Finished\.", frame)

    def _send(self, kind, content):
        for part in ({"msgid": str(random.random()), "msgtype": kind}, {}, content):
            self.socket.write_message(json.dumps(part))

    def _event(self, name, values):
        event = {"type": "event", "name": name, "values": values}
        self._send("PATCH-DOC", {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}]})

    async def use(self, look, **message):
        """Milliseconds until the server's reply."""
        self.replied.clear()
        started = time.perf_counter()
        self._event("data_event", entries(model={"id": self.controls[look]}, data=entries(**message)))
        await asyncio.wait_for(self.replied.wait(), 120)
        return 1e3 * (time.perf_counter() - started)

    async def slide(self, seconds):
        """Two moves a second, of which one in ten lets go of the slider."""
        replies, began = [], time.perf_counter() + random.uniform(0, 0.5)
        for step in range(2 * seconds):
            await asyncio.sleep(began + step / 2 + random.uniform(-0.1, 0.1) - time.perf_counter())
            name, low, high = random.choice([("T_z0", 5, 15), ("J_z0", 10, 28), ("a0", 3, 3.6), ("TEC", 5, 17)])
            move = {"name": name, "value": random.uniform(low, high), "dragging": random.random() > 0.1}
            replies.append(await self.use("sidebar", **move))
        return replies


async def arrive(server, count, query=""):
    started = time.perf_counter()
    students = await asyncio.gather(*(Student().arrive(f"{server.url}?{query}") for _ in range(count)))
    return students, time.perf_counter() - started


async def slide(students, seconds=15):
    """The median and the 95th percentile of the replies."""
    return np.quantile(np.concatenate(await asyncio.gather(*(s.slide(seconds) for s in students))), [0.5, 0.95])


def leave(students):
    for student in students:
        student.socket.close()


def megabytes(server, with_workers=False):
    process, total = psutil.Process(server.process.pid), 0
    for member in [process, *(process.children(recursive=True) if with_workers else ())]:
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total / 1e6


async def sliders(server):
    (alone,), arrival = await arrive(server, 1)
    replies, memory = await slide([alone], 8), megabytes(server)
    heading("Baseline: one visitor")
    students, took = await arrive(server, CLASS)
    row("30 arrive at once: the last has the plots' data", took, arrival, "s")
    for name, ours, baseline in zip(("median", "95%"), await slide(students), replies, strict=True):
        row(f"30 move a slider twice a second: {name} reply", ours, baseline, "ms")
    row("Server memory", megabytes(server), memory, "MB")
    (trainer,), _ = await arrive(server, 1, "tab=Train&epochs=200")
    await trainer.use("form", name="Train")
    for name, ours, baseline in zip(("median", "95%"), await slide(students, 30), replies, strict=True):
        row(f"The same while a network trains: {name} reply", ours, baseline, "ms")
    row("Server memory", megabytes(server), memory, "MB")


async def tabs(server):
    students, replies = [], await slide((await arrive(server, 1))[0], 8)
    for tab in ("Explore", "Ionosphere", "Sensitivity", "Recover"):
        students += (await arrive(server, CLASS // 4 + (tab in ("Explore", "Ionosphere")), f"tab={tab}"))[0]
    await asyncio.sleep(15)  # until each tab has drawn its first answers
    heading("Baseline: one visitor on Explore")
    for name, ours, baseline in zip(("median", "95%"), await slide(students, 60), replies, strict=True):
        row(f"30 spread over the four tabs with sliders: {name} reply", ours, baseline, "ms")
    print(f"\nThe server holds {figure(megabytes(server))} MB.")


async def turnover(server):
    after = []
    for _ in range(10):
        students, _ = await arrive(server, CLASS)
        await slide(students, 2)
        leave(students)
        await asyncio.sleep(40)  # Bokeh keeps a closed session for 15 s, and looks for such every 17 s
        after.append(megabytes(server))
    heading("Baseline: after the first class")
    row("Server memory after ten classes", after[-1], after[0], "MB")


async def everyone_trains(server):
    students, _ = await arrive(server, CLASS, "tab=Train")
    started = time.perf_counter()
    await asyncio.gather(*(student.use("form", name="Train") for student in students))
    peak = 0
    while not all("Finished." in student.seen for student in students) and time.perf_counter() - started < 1800:
        peak = max(peak, megabytes(server, with_workers=True))
        await asyncio.sleep(0.2)
    results, places = len(list(server.runs.glob("*/network.json"))), {student.seen[0] for student in students}
    print(f"\n30 press Train with the defaults: {results} results in {figure(time.perf_counter() - started)} s,")
    print(f"{len(places - {'Finished.'})} distinct places in the queue, and at most {figure(peak)} MB in all.")


PARTS = {"sliders": sliders, "tabs": tabs, "turnover": turnover, "training": everyone_trains}

if __name__ == "__main__":
    random.seed(0)
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as runs, Server(runs) as server:
            asyncio.run(PARTS[part](server))
