"""Where a payee's money goes, and a payout."""

from dataclasses import dataclass
from datetime import datetime

from errandry.api.payouts import PayoutStatus
from errandry_core.engine.records import Record
from errandry_core.ledger.transfers import Book
from errandry_core.ports.chain import Fees, Signed
from errandry_core.ports.store import Key

OPEN_PARTITION = "OPEN_PAYOUTS"


def destination_key(payee_id: str) -> Key:
    return Key(f"DESTINATION#{payee_id}")


def payout_key(payout_id: str) -> Key:
    return Key(f"PAYOUT#{payout_id}")


def payees_partition(address: str) -> str:
    return f"PAYEES#{address}"


def booked_key(tx_hash: str) -> Key:
    return Key(f"BOOKED#{tx_hash}")


def payouts_partition(payee_id: str) -> str:
    return f"PAYOUTS#{payee_id}"


@dataclass(frozen=True, kw_only=True)
class Destination(Record):
    KIND = "destination"

    payee_id: str
    address: str
    held_until: datetime | None
    set_by_session_ending: datetime

    @property
    def key(self) -> Key:
        return destination_key(self.payee_id)

    @property
    def lookup(self) -> Key:
        return Key(payees_partition(self.address), self.payee_id)


@dataclass(frozen=True, kw_only=True)
class Dispatch:
    """What was signed. Every hash has the same nonce, so at most one of them is ever mined."""

    nonce: int
    tx_hashes: tuple[str, ...]
    newest: Signed
    fees: Fees
    first_signed_at: datetime
    last_signed_at: datetime


@dataclass(frozen=True, kw_only=True)
class Payout(Record):
    KIND = "payout"

    payout_id: str
    payee_id: str
    source: Book
    address: str
    amount_micros: int
    gas_fee_micros: int
    requested_at: datetime
    status: PayoutStatus = "queued"
    dispatch: Dispatch | None = None
    unaccounted_since: datetime | None = None
    mined_tx_hash: str | None = None
    returned_because: str | None = None
    staff_note: str | None = None

    @property
    def key(self) -> Key:
        return payout_key(self.payout_id)

    @property
    def lookup(self) -> Key:
        return Key(payouts_partition(self.payee_id), self.payout_id)

    @property
    def net_micros(self) -> int:
        return self.amount_micros - self.gas_fee_micros

    @property
    def dispatched(self) -> Dispatch:
        if not self.dispatch:
            raise ValueError(f"{self.payout_id} was never signed")
        return self.dispatch


@dataclass(frozen=True, kw_only=True)
class OpenRow(Record):
    """Stands in the queue until its payout is paid or returned."""

    KIND = "open_payout"
    VERSIONED = False

    payout_id: str

    @property
    def key(self) -> Key:
        return Key(OPEN_PARTITION, self.payout_id)


@dataclass(frozen=True, kw_only=True)
class Booked(Record):
    """How much of a transaction has left the books, so that it never counts for more than it sent."""

    KIND = "booked_transaction"

    tx_hash: str
    micros: int = 0
    payee_id: str | None = None

    @property
    def key(self) -> Key:
        return booked_key(self.tx_hash)
