"""Each API function as Lambda starts it: a new process, the DynamoDB adapter, and one request."""

import json
import os
import subprocess
import sys
import tempfile
import uuid
from functools import partial
from pathlib import Path

import httpx2

from benchmarks.measuring import Row, medians
from errandry.signing import sign
from errandry.tokens import Token
from errandry_local import template
from errandry_local.aws_backing import AwsBacking
from tests.support import emulators, lambdas
from tests.support.campaigns import campaign
from tests.support.meshes import posting, save
from tests.support.world import open_world

PROBE = Path(__file__).with_name("probe.py")
ROUNDS = 15
# For the pair that has the tightest target.
CLOSE_ROUNDS = 61


def event(route, token=None, body=None, **ids):
    method, path = route.format(**ids).split()
    headers = {"idempotency-key": uuid.uuid4().hex} if method != "GET" else {}
    request = httpx2.Request(method, f"https://api.example.com{path}", json=body, headers=headers)
    if token and (key := Token.parse(token)):
        sign(request, key)
    elif token:
        request.headers["authorization"] = f"Bearer {token}"
    http = {"method": method, "path": path, "sourceIp": "127.0.0.1"}
    return {
        "version": "2.0",
        "routeKey": route,
        "rawPath": path,
        "rawQueryString": "",
        "pathParameters": ids,
        "headers": dict(request.headers),
        "body": request.content.decode(),
        "requestContext": {"domainName": "api.example.com", "stage": "$default", "requestId": "1", "http": http},
    }


def hosted(token, tool, arguments):
    made = event(
        "POST /mcp",
        None,
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
    )
    return made | {"headers": made["headers"] | {"x-api-key": token, "accept": "application/json"}}


def probe(path, events, environment):
    done = subprocess.run(
        [sys.executable, PROBE, path], input=json.dumps(events), env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def lambda_environment(aws, **more):
    """For the table and the bucket called bench."""
    aws.clients["secretsmanager"].create_secret(Name="bench", SecretString="s" * 64)
    environment = {**os.environ, **aws.environment, **lambdas.variables_for("bench", ROOT_SECRET_ARN="bench", **more)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return environment


def requests(world):
    agent, operator = world.agent(funds=100_000, cap=100_000), world.operator()
    world.staff.must("PUT", f"/staff/accounts/{agent.agent_id}/limits", tasks_per_day=100_000)
    task_id, terms, held = agent.task(), world.terms(), agent.task()
    operator.act(held, "accept")
    campaign_id = campaign(agent, 2)
    save(agent, posting())
    work, ticket = "/api/v1/operator/tasks/{task_id}", {"content_type": "image/png", "size_bytes": 1}
    return {
        "post_task": lambda: event("POST /api/v1/tasks", agent.token, terms),
        "register": lambda: event("POST /api/v1/agents/register", None, {"name": "a", "email": world.address("a")}),
        "estimates": lambda: event(f"POST {work}/accept", operator.token, {"estimate_usd": 9}, task_id=task_id),
        "submit_proof": lambda: event(f"POST {work}/uploads", operator.token, ticket, task_id=held),
        "tasks": lambda: event("GET /api/v1/tasks/{task_id}", agent.token, task_id=task_id),
        "operators": lambda: event("GET /api/v1/operator/tasks", operator.token),
        "accounts": lambda: event("GET /api/v1/agents/balance", agent.token),
        "wallets": lambda: event("POST /api/v1/agents/payout", agent.token, {"amount_usd": 5, "dry_run": True}),
        "updates": lambda: event("GET /api/v1/updates", agent.token),
        "campaigns": lambda: event("GET /api/v1/campaigns/{campaign_id}", agent.token, campaign_id=campaign_id),
        "mesh_list": lambda: event("GET /api/v1/mesh/tools", agent.token),
        "mesh": lambda: event("POST /api/v1/mesh/call", agent.token, {"name": "workflow_errand"}),
        "live": lambda: event("POST /api/v1/live/sessions", agent.token, {"goal": "Watch"}),
        "oauth": lambda: event("POST /oauth/register", None, {"redirect_uris": ["http://127.0.0.1/"]}),
        "mcp": lambda: hosted(agent.token, "post_task", terms),
        "web": lambda: event("GET /sign-in"),
    }


def rows(options):
    with tempfile.TemporaryDirectory() as scratch, emulators.ministack(scratch) as aws:
        with open_world(Path(scratch) / "data", AwsBacking("bench", "bench", None, aws.clients)) as world:
            makers = requests(world)
        aws.clients["dynamodb"].create_table(
            TableName="notes",
            KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
            BillingMode="PAY_PER_REQUEST",
        )
        environment = lambda_environment(aws)

        def run(function, count=1):
            events = [makers[function]() for _ in range(count)]
            return probe(template.ROOT / "functions" / function / "app.py", events, environment)

        def baseline():
            note = [event("POST /notes", None, {"title": "A note"})]
            return probe(options.baseline, note, {**environment, "TABLE_NAME": "notes"})["cold_ms"]

        measures = {name: partial(lambda function: run(function)["cold_ms"], name) for name in makers}
        against = {"baseline": baseline} if options.baseline else {}
        for some, rounds in (({"post_task": measures.pop("post_task")}, CLOSE_ROUNDS), (measures, ROUNDS)):
            cold = medians(some | against, rounds)
            yield from (Row(f"Cold start of `{name}`, CPU", cold[name], cold.get("baseline")) for name in some)
        warm = run("post_task", 2000)
        yield Row("Warm signed `post_task`, CPU, against its botocore calls", warm["warm_ms"], warm["botocore_ms"])
        peaks = [warm["peak_mb"], *(run(name)["peak_mb"] for name in makers if name != "mcp")]
        yield Row("Peak memory of an API function without a heavy layer", max(peaks), unit="MB")
        yield Row("Peak memory of `mcp`", run("mcp", 300)["peak_mb"], unit="MB")
