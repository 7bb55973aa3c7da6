"""The daily ceiling, and what has been signed against it.

On AWS only the payout function may write that, so the ceiling also binds whoever can forge the rest of the table.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime

from errandry_core.engine.change import Change
from errandry_core.engine.money import in_words
from errandry_core.engine.reads import Reads
from errandry_core.engine.records import Record
from errandry_core.ledger.transfers import Book
from errandry_core.ports.chain import Chain
from errandry_core.ports.services import PayoutTerms
from errandry_core.ports.store import Key, items_in
from errandry_core.treasury.alarms import alarm
from errandry_core.treasury.records import SENDER_KEY, Sender, Treasury

PARTITION = "SIGNED"
DAY_KEY = Key(PARTITION, "day")
# Kept for earnings. Depositing and withdrawing again costs next to nothing, and could otherwise use up every day.
_RESERVED_PERCENT = 20


def ceiling_micros(terms: PayoutTerms, source: Book) -> int:
    return terms.daily_ceiling_micros * (100 if source is Book.EARNINGS else 100 - _RESERVED_PERCENT) // 100


@dataclass(frozen=True, kw_only=True)
class SignedDay(Record):
    KIND = "signed_day"

    day: date
    micros: int = 0

    @property
    def key(self) -> Key:
        return DAY_KEY


@dataclass(frozen=True, kw_only=True)
class CountedTransfer(Record):
    """Nothing else is signed again. Its key says all of it, so that no other can take its place."""

    KIND = "counted_transfer"
    VERSIONED = False

    nonce: int
    address: str
    micros: int

    @property
    def key(self) -> Key:
        return Key(PARTITION, f"{_from_nonce(self.nonce)} {self.address} {self.micros}")


def _from_nonce(nonce: int) -> str:
    return f"nonce {nonce:020d}"


def signed_today(reads: Reads, mined_nonce: int, now: datetime) -> SignedDay:
    """A day begins with what is signed and not yet mined, or ceilings could be saved up and sent at once."""
    last = reads.find(SignedDay, DAY_KEY) or SignedDay(day=date.min)
    if _is_current(last, now):
        return last
    if last.day > now.date():  # The clock was far ahead, and the count must not wait for that date.
        return replace(last, day=now.date())
    return replace(last, day=now.date(), micros=sum(each.micros for each in _unmined(reads, mined_nonce)))


def open_day(treasury: Treasury, chain: Chain, reads: Reads, now: datetime) -> Change:
    """Before anything is sent again, so that what is mined after midnight stays in the day's count."""
    last = reads.find(SignedDay, DAY_KEY)
    if not last or _is_current(last, now):
        return Change()
    mined_nonce = chain.nonce(treasury.address, chain.block("latest").number)
    sender, opened = reads.get(Sender, SENDER_KEY), Change(records=[signed_today(reads, mined_nonce, now)])
    flying = {(flight.nonce, flight.net_micros) for flight in sender.in_flight}
    stray = next((each for each in _unmined(reads, mined_nonce) if (each.nonce, each.micros) not in flying), None)
    if not stray:
        return opened
    detail = (
        f"{in_words(stray.micros)} to {stray.address} was signed with nonce {stray.nonce}, and no payout is waiting "
        "for it. It can be mined until that nonce is used, so it counts against each day's ceiling."
    )
    return opened + alarm("A signed transfer belongs to no payout", detail, now) + Change(premises=[sender])


def _is_current(count: SignedDay, now: datetime) -> bool:
    """A clock that steps back over midnight must not start the count again."""
    return 0 <= (count.day - now.date()).days <= 1


def _unmined(reads: Reads, mined_nonce: int) -> Iterator[CountedTransfer]:
    return map(CountedTransfer.from_item, items_in(reads.store, PARTITION, above=_from_nonce(mined_nonce)))
