"""The hourly audit reads everything, so its CPU and memory are given for each 1,000 finished tasks."""

import tempfile
import tracemalloc
from pathlib import Path

from benchmarks.functions import lambda_environment, probe
from benchmarks.measuring import Row
from errandry_core.ledger.audit import audit
from errandry_core.ports.store import MAX_ACTIONS, Count, Put
from errandry_local import template
from errandry_local.aws_backing import AwsBacking
from tests.support import emulators
from tests.support.world import open_world

TASKS = 1000


def finish_tasks(world):
    agent, operator = world.agent(funds=20 * TASKS, cap=20 * TASKS), world.operator()
    world.staff.must("PUT", f"/staff/accounts/{agent.agent_id}/limits", tasks_per_day=TASKS)
    for _ in range(TASKS):
        operator.do(task_id := agent.task())
        agent.post(f"/tasks/{task_id}/release")


def peak_mb(store):
    tracemalloc.start()
    assert audit(store).tasks == TASKS
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 2**20


def rows(_options):
    with tempfile.TemporaryDirectory() as scratch, emulators.ministack(scratch) as aws:
        with open_world(Path(scratch, "data")) as world:
            finish_tasks(world)
            items, held_mb = (
                [item for item in world.stored().values() if not item.expires_s],
                peak_mb(world.stack.store),
            )
        (backing := AwsBacking("bench", "bench", None, aws.clients)).create_what_is_missing()
        path, environment = template.ROOT / "functions" / "audit" / "app.py", lambda_environment(aws)
        empty = probe(path, [{}], environment)
        actions = [Count(item.key, item.counters, {}, {}) if item.counters else Put(item, None) for item in items]
        for start in range(0, len(actions), MAX_ACTIONS):
            backing.store.commit(actions[start : start + MAX_ACTIONS])
        full = probe(path, [{}], environment)
    yield Row(f"The audit, CPU for each {TASKS:,} tasks", full["cold_ms"] - empty["cold_ms"])
    yield Row("The memory that it holds for them", held_mb, unit="MB")
