"""`errandry serve` under 32 clients, against the same handlers called directly."""

import http.client
import json
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.measuring import Row, medians
from errandry_core.pipeline.bridge import Incoming
from tests.support.processes import served
from tests.support.world import at_once, open_world

CLIENTS, REPEATS, ROUNDS = 32, 15, 5
# The server's last events must not slow the direct calls that follow.
SETTLING_S = 2


def scripts(world):
    for _ in range(CLIENTS):
        agent = world.agent(funds=1000)
        world.staff.must("PUT", f"/staff/accounts/{agent.agent_id}/limits", tasks_per_day=1000)
        reads = ("/tasks", f"/tasks/{agent.task()}", "/agents/balance", "/updates")
        calls = [("POST", "/tasks", json.dumps(world.terms()).encode()), *(("GET", path, b"") for path in reads)]
        yield [(method, f"/api/v1{path}", body, {"x-api-key": agent.token}) for method, path, body in calls] * REPEATS


def per_second(planned, run):
    started = time.perf_counter()
    statuses = [status for each in run() for status in each]
    assert (len(statuses), set(statuses)) == (sum(map(len, planned)), {200, 201}), set(statuses)
    return len(statuses) / (time.perf_counter() - started)


def over_http(url, script):
    connection, statuses = http.client.HTTPConnection(url.removeprefix("http://")), []
    for call in script:
        connection.request(*call)
        response = connection.getresponse()
        response.read()
        statuses.append(response.status)
    return statuses


def directly(world, script):
    for method, path, body, headers in script:
        request = Incoming(method, path, "", {"host": "127.0.0.1:8787", **headers}, body)
        yield world.transport.gateway.answer(request).status
        world.stack.events.drain()


def rows(_options):
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_world(Path(scratch) / "direct") as embedded,
        served(Path(scratch) / "served") as server,
    ):
        direct, sent = list(scripts(embedded)), list(scripts(server))

        def serving():
            rate = per_second(sent, lambda: at_once(partial(over_http, server.url, each) for each in sent))
            time.sleep(SETTLING_S)
            return rate

        calling = partial(per_second, direct, lambda: [directly(embedded, script) for script in direct])
        taken = medians({"serving": serving, "direct": calling}, ROUNDS)
    yield Row("`errandry serve`, 32 clients, against direct calls", taken["serving"], taken["direct"], "calls/s")
