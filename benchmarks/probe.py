"""Runs a handler on the events of standard input, and prints what it cost. It imports nothing that it need not."""

import json
import runpy
import sys
import time


class Context:
    function_name = invoked_function_arn = aws_request_id = "bench"
    memory_limit_in_mb = 512


def answer(event):
    started = time.process_time()
    reply = app["handler"](event, Context())
    assert "routeKey" not in event or reply["statusCode"] < 300, reply
    return time.process_time() - started


def timed_call(*arguments):
    started = time.process_time()
    try:
        return untimed_call(*arguments)
    finally:
        in_botocore.append(time.process_time() - started)


app = runpy.run_path(sys.argv[1])
first, *rest = json.load(sys.stdin)
answer(first)
cost = {"cold_ms": time.process_time() * 1000}

if rest:
    client, in_botocore = sys.modules["botocore.client"].BaseClient, []
    untimed_call, client._make_api_call = client._make_api_call, timed_call
    cost["warm_ms"] = sum(map(answer, rest)) / len(rest) * 1000
    cost["botocore_ms"] = sum(in_botocore) / len(rest) * 1000

# Not getrusage, whose peak includes that of the process that started this one.
with open("/proc/self/status") as status:  # noqa: PTH123
    cost["peak_mb"] = next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
print(json.dumps(cost))
