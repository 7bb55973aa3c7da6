"""The money of a payout: reserved once, then paid or returned once."""

from dataclasses import replace
from datetime import datetime

from errandry_core.engine.change import Bound, Change
from errandry_core.engine.events import Event
from errandry_core.ledger.transfers import Book, Posting, transfer
from errandry_core.payouts.records import Booked, OpenRow, Payout
from errandry_core.treasury.records import Sender

PAYOUT_ENDED = "payout.ended"


def reserve(payout: Payout, floor: Bound, now: datetime) -> Change:
    payout_id, payee_id, amount = payout.payout_id, payout.payee_id, payout.amount_micros
    postings = [Posting(payout.source, payee_id, -amount), Posting(Book.PAYING, payee_id, amount)]
    moved = transfer(f"{payout_id}:reserve", payee_id, payout_id, postings, now, floor)
    return Change(records=[payout, OpenRow(payout_id=payout_id)]) + moved


def paid(payout: Payout, earlier: Booked, sender: Sender, now: datetime) -> Change:
    postings = [Posting(Book.OUTSIDE, "", payout.net_micros), Posting(Book.FEES, "", payout.gas_fee_micros)]
    settled = _settle(replace(payout, status="paid", mined_tx_hash=earlier.tx_hash), postings, sender, now)
    return settled + Change(records=[_with(payout, earlier)])


def recovered(payout: Payout, earlier: Booked, floor: Bound, now: datetime) -> Change:
    """A paid payout that the books had lost, and so never reserved."""
    payout_id, payee_id, amount = payout.payout_id, payout.payee_id, payout.amount_micros
    postings = [Posting(payout.source, payee_id, -amount), Posting(Book.OUTSIDE, "", amount)]
    records = [payout, _with(payout, earlier), Event.new(PAYOUT_ENDED, payout_id, now)]
    return Change(records=records) + transfer(f"{payout_id}:settle", payee_id, payout_id, postings, now, floor)


def returned(payout: Payout, because: str, sender: Sender, now: datetime) -> Change:
    """Only for a transfer that can no longer happen. The gas fee comes back too."""
    postings = [Posting(payout.source, payout.payee_id, payout.amount_micros)]
    return _settle(replace(payout, status="returned", returned_because=because), postings, sender, now)


def _with(payout: Payout, earlier: Booked) -> Booked:
    return replace(earlier, micros=earlier.micros + payout.net_micros, payee_id=payout.payee_id)


def _settle(payout: Payout, credits: list[Posting], sender: Sender, now: datetime) -> Change:
    payout_id = payout.payout_id
    postings = [Posting(Book.PAYING, payout.payee_id, -payout.amount_micros), *credits]
    landed = replace(sender, in_flight=tuple(flight for flight in sender.in_flight if flight.payout_id != payout_id))
    ended = Change(
        records=[payout, landed, Event.new(PAYOUT_ENDED, payout_id, now)], removals=[OpenRow(payout_id=payout_id)]
    )
    return ended + transfer(f"{payout_id}:settle", payout.payee_id, payout_id, postings, now)
