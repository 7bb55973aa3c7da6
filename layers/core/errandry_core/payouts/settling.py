"""Ending a payout whose nonce is in a final block. Nothing else ends a signed payout: a timeout proves nothing."""

from dataclasses import replace
from datetime import datetime, timedelta

from errandry_core.engine.change import Change
from errandry_core.engine.reads import Reads
from errandry_core.payouts import books
from errandry_core.payouts.records import Booked, Payout, booked_key, payout_key
from errandry_core.ports.chain import Block, Chain, Receipt, TransferLog
from errandry_core.treasury.alarms import stop_payouts
from errandry_core.treasury.records import SENDER_KEY, Sender, Treasury

REFUSED_BY_USDC = "USDC refused the transfer. Its issuer may have blocked that address, or paused the token."
# One of a provider's nodes can lack a receipt that the next one has.
_PATIENCE = timedelta(minutes=10)


def settle(payout_id: str, final: Block, treasury: Treasury, chain: Chain, reads: Reads, now: datetime) -> Change:
    reads.want([SENDER_KEY])
    payout, sender = reads.get(Payout, payout_key(payout_id)), reads.get(Sender, SENDER_KEY)
    if payout.status not in {"sent", "unknown"}:
        return Change()
    receipts = filter(None, map(chain.receipt, reversed(payout.dispatched.tx_hashes)))
    # A node can still have the receipt of a block that a reorg threw away.
    receipt = next((each for each in receipts if is_final(each, final, chain)), None)
    if receipt and not receipt.succeeded:
        return books.returned(payout, REFUSED_BY_USDC, sender, now)
    wanted = (treasury.address, payout.address, payout.net_micros)
    if receipt and not reads.find(Booked, booked_key(receipt.tx_hash)) and wanted in map(_terms, receipt.transfers):
        return books.paid(payout, Booked(tx_hash=receipt.tx_hash), sender, now)
    if not payout.unaccounted_since:
        return Change(records=[replace(payout, unaccounted_since=now)])
    if payout.status == "unknown" or now - payout.unaccounted_since < _PATIENCE:
        return Change()
    reason = (
        f"Nonce {payout.dispatched.nonce} is used, and the node shows no transfer for payout {payout_id}. "
        "Look up the treasury's transaction with that nonce elsewhere. Book it if it paid this, or else return this."
    )
    return Change(records=[replace(payout, status="unknown")]) + stop_payouts(sender, reason, now)


def _terms(log: TransferLog) -> tuple[str, str, int]:
    return log.sender, log.recipient, log.micros


def is_final(receipt: Receipt, final: Block, chain: Chain) -> bool:
    return receipt.block.number <= final.number and chain.block(receipt.block.number) == receipt.block
