"""The audit must be able to fail."""

import pytest

from errandry_core.ledger.audit import audit
from errandry_core.ports.store import Count, Delete
from errandry_local.audit_command import say_audit
from tests.support.damage import doubled, find, rewritten

DAMAGE = {
    "available balance": lambda w: Count(find(w, "counters", "available").key, {"available": 1}),
    "earnings balance": lambda w: Count(find(w, "counters", "earnings").key, {"earnings": 10_000}),
    "spending of": lambda w: Count(find(w, "counters", "spent").key, {"spent": -10_000}),
    "escrow of": lambda w: Delete(find(w, "task", '"PENDING","since"').key, None),
    "earnings of": lambda w: doubled(find(w, "transfer", ":settle")),
    "is off by": lambda w: rewritten(find(w, "transfer", ":settle"), '"fees","",1000000', '"fees","",900000'),
    "fees of": lambda w: rewritten(
        find(w, "task", "COMPLETED"), '"status":"COMPLETED","since"', '"status":"ACCEPTED","since"'
    ),
    "has no cause": lambda w: rewritten(find(w, "transfer", "play_"), '"available"', '"earnings"'),
    "by its open tasks": lambda w: Count(find(w, "counters", "escrow").key, {"escrow": -11_000_000}),
    "the total of fees": lambda w: Count(find(w, "counters", "fees up").key, {"fees up": 1}),
    "total deposited": lambda w: rewritten(find(w, "account"), '"deposited_micros":1', '"deposited_micros":2'),
}


@pytest.mark.parametrize("complaint", DAMAGE)
def test_damage_is_found(world, complaint):
    agent, operator = world.agent(), world.operator()
    paid, _open = agent.task(), agent.task()
    operator.do(paid)
    agent.post(f"/tasks/{paid}/release")
    assert audit(world.stack.store).differences == []
    world.expects_damage = True

    world.stack.store.commit([DAMAGE[complaint](world)])

    assert any(complaint in line for line in audit(world.stack.store).differences)


def test_half_a_transaction_is_read_again_before_it_is_believed(local_world):
    agent, store = local_world.agent(), local_world.stack.store
    scans = []
    for _ in range(7):
        balance = find(local_world, "counters", "available")
        agent.task(reward_usd=1)
        scans.append([balance if item.key == balance.key else item for item in store.scan()])

    class Torn:
        scans_are_snapshots = False

        def __init__(self, scans):
            self.scan, self.get_many = iter(scans).__next__, store.get_many

    healed, never_still = audit(Torn([*scans[:2], list(store.scan())])), audit(Torn(scans))
    assert (healed.differences, healed.unsettled) == ([], [])
    assert (never_still.differences, never_still.unsettled) == ([], [agent.agent_id])
    hurried = audit(Torn(scans[:1]), budget_s=0)
    assert (hurried.unsettled, hurried.ran_out_of_time, never_still.ran_out_of_time) == ([agent.agent_id], True, False)
    assert say_audit(Torn(scans), None) == 2
