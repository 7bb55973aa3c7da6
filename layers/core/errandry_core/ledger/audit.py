"""Checks the books against themselves, and against the tasks, deposits and payouts that caused them."""

import math
import time
from dataclasses import dataclass

from errandry_core.ledger.audit_books import Books
from errandry_core.ports.store import Store

_PASSES = 6
_PAUSE_S = 0.2


@dataclass(frozen=True)
class Report:
    differences: list[str]
    # Holders that looked wrong on every pass but were never still, so that nothing can be said of them.
    unsettled: list[str]
    ran_out_of_time: bool
    transfers: int
    tasks: int
    totals_micros: dict[str, int]


def audit(store: Store, budget_s: float = math.inf) -> Report:
    """Without a snapshot, a difference is believed only once two passes saw the very same items behind it."""
    started = time.monotonic()
    books = Books(store)
    pass_s = time.monotonic() - started
    suspects, proven = set(books.differences), {}
    if store.scans_are_snapshots:
        suspects, proven = set(), dict(books.differences)
    for _ in range(_PASSES):
        ran_out_of_time = bool(suspects) and time.monotonic() + pass_s > started + budget_s
        if not suspects or ran_out_of_time:
            break
        time.sleep(_PAUSE_S)
        earlier, books = books, Books(store)
        suspects &= set(books.differences)
        still = {holder for holder in suspects if books.evidence[holder] == earlier.evidence[holder]}
        proven |= {holder: books.differences[holder] for holder in still}
        suspects -= still
    differences = [f"{holder}: {line}" for holder, lines in sorted(proven.items()) for line in lines]
    return Report(differences, sorted(suspects), ran_out_of_time, books.transfers, books.tasks, dict(books.totals))
