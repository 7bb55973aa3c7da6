"""Each bug replaces one passage of one module of `errandry_core`."""

from typing import NamedTuple


class Bug(NamedTuple):
    module: str
    right: str
    wrong: str


BUGS = {
    "a fee rounds down": Bug(
        "tasks.pricing", "_cents_up(reward_micros * FEE_PERCENT, 100)", "share_micros(reward_micros, FEE_PERCENT)"
    ),
    "an ancestor's cap is not a bound": Bug(
        "delegations.records", "Bound(link.cap_micros, over_cap)", "Bound(self.chain[-1].cap_micros, over_cap)"
    ),
    "a balance is checked on reading, and not at the commit": Bug(
        "engine.change", "Count(key, changes, floors, ceilings,", "Count(key, changes, {}, ceilings,"
    ),
    "a commit does not check its premises": Bug(
        "engine.change", "[*writes, *(check for key, check in checks.items() if key not in written)]", "writes"
    ),
    "a scope taken from a parent stays with its child": Bug(
        "delegations.records", "link.scopes for link in self.chain)", "link.scopes for link in self.chain[-1:])"
    ),
    "revoking spares the descendants": Bug(
        "delegations.records", "link.revoked_at for link in self.chain)", "link.revoked_at for link in self.chain[-1:])"
    ),
    "a token sees its siblings' tasks": Bug(
        "tasks.access", "caller.oversees(task.viewers)", "caller.account_id == task.account_id"
    ),
    "an idempotency key lasts a minute": Bug("pipeline.idempotency", "timedelta(hours=24)", "timedelta(minutes=1)"),
    "cancelling pays without payment:release": Bug(
        "tasks.requesting", "require(Scope.PAYMENT_RELEASE, purpose)", "require(Scope.TASK_CANCEL, purpose)"
    ),
    "a dearer estimate skips the owner": Bug("tasks.hiring", "if needs_owner:", "if False:"),
    "a dispute has no timer": Bug("tasks.lifecycle", "Status.DISPUTED: DISPUTE_TIME,", ""),
    "the sweep believes a stale index": Bug("background.sweep", "record.due_at and record.due_at <= now", "True"),
    "a cancelled campaign goes on placing rows": Bug(
        "campaigns.placing", "if campaign.cancelled or first.status", "if first.status"
    ),
    "a workflow's step forgets its key": Bug("mesh.stepping", "pinned, self._key(step))", "pinned)"),
    "a workflow goes on after the owner's no": Bug(
        "mesh.following", "if not (asked.approved or step.otherwise):", "if False:"
    ),
    "a deposit's id depends on its block": Bug(
        "deposits.crediting", ":{seen[log.tx_hash]}", ":{seen[log.tx_hash]}:{log.block.number}"
    ),
    "a reported deposit is credited before it is safe": Bug(
        "deposits.reporting", 'chain.block("safe")', 'chain.block("latest")'
    ),
    "a payout without a receipt is returned": Bug(
        "payouts.settling", "if receipt and not receipt.succeeded:", "if not (receipt and receipt.succeeded):"
    ),
    "a payout is sent before it is stored": Bug(
        "payouts.signing", "dispatch = Dispatch(", "self.chain.broadcast(signed); dispatch = Dispatch("
    ),
    "a transfer can be booked a second time": Bug(
        "payouts.books", "micros=earlier.micros + payout.net_micros", "micros=earlier.micros"
    ),
    "staff can return a payout that is on its way": Bug(
        "payouts.intervening", '{"queued", "unknown"}', '{"queued", "sent", "unknown"}'
    ),
}
