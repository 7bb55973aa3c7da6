"""The audit on a schedule: books that do not add up stop payouts."""

from datetime import datetime

from errandry_core.engine.attempts import transact
from errandry_core.engine.change import Change
from errandry_core.engine.reads import Reads
from errandry_core.ledger.audit import audit
from errandry_core.ports.services import Services
from errandry_core.treasury.alarms import stop_payouts
from errandry_core.treasury.records import SENDER_KEY, Sender

# Short of the function's timeout, which would lose what the earlier passes had proved.
BUDGET_S = 780


def audit_the_books(services: Services) -> dict[str, int]:
    report = audit(services.store, BUDGET_S)

    def stop(reads: Reads, now: datetime) -> Change:
        sender = reads.find(Sender, SENDER_KEY)
        reason = f"The audit found differences: {len(report.differences)}. The first is {report.differences[0]}."
        return stop_payouts(sender, reason, now) if sender else Change()

    if report.differences:
        transact(services, stop)
    if report.ran_out_of_time:
        raise TimeoutError(f"no time to read the table again, and these look wrong: {report.unsettled[:20]}")
    return {"differences": len(report.differences), "unsettled": len(report.unsettled)}
