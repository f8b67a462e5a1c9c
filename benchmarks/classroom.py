"""A hall of 100 on one server, on loopback. Each visitor speaks the page's own websocket messages.

`python -m benchmarks.classroom [PART ...]` runs some of the parts. G21DASH_RELEASED names the baseline's checkout.
"""

import argparse
import asyncio
import json
import random
import re
import time
from contextlib import suppress

import numpy as np
import psutil
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

from benchmarks.common import cpu_seconds, figure, heading, row
from benchmarks.servers import RELEASE, ours, released

HALL, CLASS = 100, 30


def components(node):
    """Each group of controls in a document, as (look, (id, its data source's id)). The release has no source."""
    if isinstance(node, dict):
        data = node.get("attributes", {}).get("data")
        if isinstance(data, dict) and isinstance(data.get("attributes", {}).get("look"), str):
            yield data["attributes"]["look"], (node["id"], next(iter(node["attributes"].get("tags", ())), {}).get("id"))
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from components(child)


def entries(**values):
    return {"type": "map", "entries": list(values.items())}


class Student:
    async def arrive(self, url):
        page = await AsyncHTTPClient(max_clients=HALL).fetch(url, request_timeout=120)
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
        self.controls, self.sent = dict(components(json.loads(await self.waiting))), 0
        self._event("document_ready", entries())
        return self

    async def _read(self):
        while (frame := await self.socket.read_message()) is not None:
            if isinstance(frame, str):
                if frame.startswith('{"doc"'):
                    self.waiting.set_result(frame)
                is_reply = "replies" in frame or '"heard"' in frame  # the release's name for it
                if is_reply and frame.startswith('{"events"'):
                    self.replied.set()
                if "in the queue" in frame or "Finished." in frame:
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
        (component, source), self.sent = self.controls[look], self.sent + 1
        if source:
            tags = {"model": {"id": source}, "attr": "tags", "new": [self.sent, json.dumps(message)]}
            self._send("PATCH-DOC", {"events": [{"kind": "ModelChanged", **tags}]})
        else:
            self._event("data_event", entries(model={"id": component}, data=entries(**message)))
        await asyncio.wait_for(self.replied.wait(), 120)
        return 1e3 * (time.perf_counter() - started)

    async def slide(self, seconds):
        """Two moves a second, of which one in ten lets go of the slider."""
        replies, began = [], time.perf_counter() + random.uniform(0, 0.5)
        for step in range(2 * seconds):
            if time.perf_counter() > began + seconds:  # a server that cannot keep up gets fewer moves
                break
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


async def hall(server, count, seconds=15):
    """{what: (figure, unit)} for visitors who arrive together and then move sliders on Explore."""
    leave((await arrive(server, 1))[0])
    students, took = await arrive(server, count)
    process = psutil.Process(server.process.pid)
    await asyncio.sleep(2)
    before, moves = cpu_seconds(process), sum(student.sent for student in students)
    median, slow = await slide(students, seconds)
    cpu = 1e3 * (cpu_seconds(process) - before) / (sum(student.sent for student in students) - moves)
    return {
        f"{count} arrive at once: the last has the plots' data": (took, "s"),
        f"{count} move a slider twice a second: median reply": (median, "ms"),
        "95% reply": (slow, "ms"),
        "Server CPU for each move": (cpu, "ms"),
        "Server memory": (megabytes(server), "MB"),
    }


def sliders(count):
    found = []
    for serve in (ours, released):
        with serve() as server:
            found.append(asyncio.run(hall(server, count or HALL)))
    heading(RELEASE)
    for name, (value, unit) in found[0].items():
        row(name, value, found[1][name][0], unit)


async def dragged(server, name):
    """The server's CPU milliseconds for each of 30 moves a second, from one visitor who draws nothing."""
    (student,), process = (await arrive(server, 1))[0], psutil.Process(server.process.pid)
    before, values = cpu_seconds(process), np.linspace(8, 12, 150).tolist()
    for value in values:
        await asyncio.gather(student.use("sidebar", name=name, value=value, dragging=True), asyncio.sleep(1 / 30))
    return 1e3 * (cpu_seconds(process) - before) / len(values)


def drag(_count):
    heading(RELEASE)
    with ours() as now, released() as then:
        for name in ("T_z0", "TEC"):
            row(
                f"One drags `{name}`: server CPU for each move",
                *(asyncio.run(dragged(s, name)) for s in (now, then)),
                "ms",
            )


async def while_training(server, count):
    students, _ = await arrive(server, count or HALL)
    idle = await slide(students)
    (trainer,), _ = await arrive(server, 1, "tab=Train&epochs=200")
    await trainer.use("form", name="Train")
    heading("Baseline: with no run")
    for name, busy, baseline in zip(("median", "95%"), await slide(students, 30), idle, strict=True):
        row(f"{len(students)} move a slider while a network trains: {name} reply", busy, baseline, "ms")


async def tabs(server, count):
    students, replies, count = [], await slide((await arrive(server, 1))[0], 8), count or CLASS
    for i, tab in enumerate(("Explore", "Ionosphere", "Sensitivity", "Recover")):
        students += (await arrive(server, len(range(i, count, 4)), f"tab={tab}"))[0]
    await asyncio.sleep(15)  # until each tab has drawn its first answers
    heading("Baseline: one visitor on Explore")
    for name, spread, baseline in zip(("median", "95%"), await slide(students, 60), replies, strict=True):
        row(f"{count} spread over four tabs with sliders: {name} reply", spread, baseline, "ms")
    print(f"\nThe server holds {figure(megabytes(server))} MB.")


async def turnover(server, count):
    after = []
    for _ in range(10):
        students, _ = await arrive(server, count or CLASS)
        await slide(students, 2)
        leave(students)
        await asyncio.sleep(40)  # Bokeh keeps a closed session for 15 s, and looks for such every 17 s
        after.append(megabytes(server))
    heading("Baseline: after the first class")
    row("Server memory after ten classes", after[-1], after[0], "MB")


async def everyone_trains(server, count):
    students, _ = await arrive(server, count or CLASS, "tab=Train")
    started, peak = time.perf_counter(), 0
    await asyncio.gather(*(student.use("form", name="Train") for student in students))
    while not all("Finished." in student.seen for student in students) and time.perf_counter() - started < 600:
        peak = max(peak, megabytes(server, with_workers=True))
        await asyncio.sleep(0.2)
    took, results = time.perf_counter() - started, len(list(server.runs.glob("*/network.json")))
    places = {student.seen[0] for student in students if student.seen} - {"Finished."}
    print(f"\n{len(students)} press Train with the defaults: {results} results in {figure(took)} s,")
    print(f"{len(places)} distinct places in the queue, and at most {figure(peak)} MB in all.")


BESIDE_THE_RELEASE = {"sliders": sliders, "drag": drag}
ON_OUR_SERVER = {"busy": while_training, "tabs": tabs, "turnover": turnover, "training": everyone_trains}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(BESIDE_THE_RELEASE | ON_OUR_SERVER)} (default: all)")
    parser.add_argument("--visitors", type=int, help=f"(default: {HALL} for sliders and busy, and {CLASS} otherwise)")
    args = parser.parse_args()
    random.seed(0)
    for part in args.parts or BESIDE_THE_RELEASE | ON_OUR_SERVER:
        if part in BESIDE_THE_RELEASE:
            BESIDE_THE_RELEASE[part](args.visitors)
        else:
            with ours() as running:
                asyncio.run(ON_OUR_SERVER[part](running, args.visitors))
