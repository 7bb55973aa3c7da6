"""Booking a transfer that the treasury made and the books lack, as after a restore.

Staff only point at it. The chain says how much went where, and no transaction counts for more than it sent.
"""

from dataclasses import replace
from typing import NamedTuple

from errandry.api import payouts as api
from errandry_core.accounts.records import Account, account_key
from errandry_core.engine.calls import Binding, Call, Outcome
from errandry_core.engine.change import Change
from errandry_core.engine.ids import new_id
from errandry_core.engine.money import in_words
from errandry_core.engine.reads import Reads
from errandry_core.engine.refusals import Invalid, NoBalance, WrongState
from errandry_core.ledger.transfers import HOUSE, Book
from errandry_core.operators.records import Operator, operator_key
from errandry_core.payouts import books
from errandry_core.payouts.intervening import staff_view
from errandry_core.payouts.payees import Payee, funds_of
from errandry_core.payouts.records import (
    OPEN_PARTITION,
    Booked,
    Destination,
    Payout,
    booked_key,
    destination_key,
    payees_partition,
    payout_key,
)
from errandry_core.payouts.settling import is_final
from errandry_core.ports.chain import TransferLog
from errandry_core.ports.store import Query, sort_keys
from errandry_core.treasury.opening import require_its_chain
from errandry_core.treasury.records import SENDER_KEY, TREASURY_KEY, Sender, treasury_of

_OR_COVER_IT = "Otherwise it is the treasury's loss: cover it with a top-up."


class _Final(NamedTuple):
    log: TransferLog
    used_nonces: int


def book_transfer(call: Call, asked: api.BookTransfer) -> Outcome[api.OpenPayout]:
    (log, used_nonces), reads = _on_the_chain(call, asked.tx_hash), call.reads
    sender = reads.get(Sender, SENDER_KEY)
    booked = reads.find(Booked, booked_key(log.tx_hash)) or Booked(tx_hash=log.tx_hash)
    if booked.micros >= log.micros:
        raise WrongState("already_booked", "That transaction is in the books.", "Nothing needs doing.")
    unfinished = reads.get_all(Payout, map(payout_key, sort_keys(reads.store, OPEN_PARTITION)))
    alike = [] if booked.micros else _could_be(log, used_nonces, unfinished)
    own = [each for each in alike if each.dispatch and log.tx_hash in each.dispatch.tx_hashes]
    payee_id = own[0].payee_id if own else booked.payee_id or _whose(log.recipient, asked, alike, reads)
    if asked.payee_id not in {None, payee_id}:
        raise WrongState("another_payee", f"That transaction paid {payee_id}.", "Leave payee_id out.")
    note = f"{call.caller.actor}: {asked.note}"
    if waiting := own or [each for each in alike if each.payee_id == payee_id]:
        payout = replace(waiting[0], status="paid", mined_tx_hash=log.tx_hash, staff_note=note)
        return Outcome(staff_view(payout), books.paid(payout, booked, sender, call.now))
    payee, lacking_micros = _payee(payee_id, reads), log.micros - booked.micros
    free_micros, floor = funds_of(payee, reads)
    queued = [each.payout_id for each in unfinished if (each.payee_id, each.status) == (payee_id, "queued")]
    if queued and free_micros < lacking_micros:
        error = f"{in_words(lacking_micros)} is to book, and payout {queued[0]} would send that money again."
        raise WrongState("payout_queued", error, "Return that payout, and book this again.")
    later = f"Book it again when {payee_id} has more. {_OR_COVER_IT}"
    if not free_micros:
        raise NoBalance("insufficient_balance", f"{in_words(lacking_micros)} is to book, and nothing is free.", later)
    payout = Payout(
        payout_id=new_id("pay_", call.now),
        payee_id=payee_id,
        source=payee.source,
        address=log.recipient,
        amount_micros=min(lacking_micros, free_micros),
        gas_fee_micros=0,
        requested_at=call.now,
        status="paid",
        mined_tx_hash=log.tx_hash,
        staff_note=note,
    )
    view = staff_view(payout)
    if rest_micros := lacking_micros - payout.amount_micros:
        view = view.model_copy(update={"next": f"Their balance did not cover {in_words(rest_micros)} of it. {later}"})
    return Outcome(view, books.recovered(payout, booked, floor, call.now) + Change(premises=[sender]))


def _on_the_chain(call: Call, tx_hash: str) -> _Final:
    treasury, chain = treasury_of(call), call.services.chain()
    require_its_chain(treasury, chain)
    receipt, final = chain.receipt(tx_hash), chain.block("finalized")
    if not receipt or not is_final(receipt, final, chain):
        error = f"The node shows no such transaction in a final block of {treasury.network}."
        raise WrongState("not_final", error, "Check the hash. A new one is final in about 20 minutes.")
    # Anyone can make USDC log a transfer of nothing in the treasury's name.
    sent = [log for log in receipt.transfers if log.sender == treasury.address and log.micros]
    if len(sent) != 1 or receipt.block.number <= treasury.opened_after.number:
        error = "That is not one transfer of USDC from the treasury, made since its books began."
        raise Invalid("not_a_payout", error, "Check the hash.")
    return _Final(sent[0], chain.nonce(treasury.address, final.number))


def _could_be(log: TransferLog, used_nonces: int, unfinished: list[Payout]) -> list[Payout]:
    """Those that are `unknown` first, since one that is `queued` can still be sent."""
    alike = [each for each in unfinished if (each.address, each.net_micros) == (log.recipient, log.micros)]
    if sent := [each.payout_id for each in alike if each.status == "sent" and each.dispatched.nonce < used_nonces]:
        error = f"Payout {sent[0]} has the same amount and address, and is about to be settled."
        raise WrongState("payout_in_flight", error, "Wait until it is paid, returned or unknown, within 15 minutes.")
    return [each for status in ("unknown", "queued") for each in alike if each.status == status]


def _whose(address: str, asked: api.BookTransfer, alike: list[Payout], reads: Reads) -> str:
    query = Query(payees_partition(address), "lookup")
    keys = [destination_key(asked.payee_id)] if asked.payee_id else [row.key for row in reads.store.query(query).items]
    reads.want(keys)
    holders = {each.payee_id for key in keys if (each := reads.find(Destination, key)) and each.address == address}
    holders |= {each.payee_id for each in alike}
    if asked.payee_id and (asked.payee_id in holders or asked.address_was_lost):
        return asked.payee_id
    if asked.payee_id or not holders:
        error = f"In these books {address} is not the payout address of {asked.payee_id or 'anyone'}."
        fix = f"If you know who had it, send their payee_id, with address_was_lost. {_OR_COVER_IT}"
        raise WrongState("no_such_payee", error, fix)
    if len(holders) > 1:
        error = f"It could be a payout of any of {', '.join(sorted(holders))}."
        raise Invalid("several_payees", error, "Find out whose it was, and add payee_id.")
    return holders.pop()


def _payee(payee_id: str, reads: Reads) -> Payee:
    if payee_id == HOUSE:
        return Payee(HOUSE, Book.DRAWN)
    if reads.find(Operator, operator_key(payee_id)):
        return Payee(payee_id, Book.EARNINGS)
    if reads.find(Account, account_key(payee_id)):
        return Payee(payee_id, Book.AVAILABLE)
    raise WrongState("no_such_payee", f"There is no account or operator {payee_id}.", f"Check the id. {_OR_COVER_IT}")


BINDINGS = (Binding(api.BOOK_TRANSFER, book_transfer, needs=lambda _: [TREASURY_KEY, SENDER_KEY]),)
