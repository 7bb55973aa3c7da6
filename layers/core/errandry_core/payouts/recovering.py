"""Booking a transfer that the treasury made and the books lack, as after a restore.

Staff only point at it. The chain says how much went where, and only a payee with that address can be charged.
"""

from dataclasses import replace

from errandry.api import payouts as api
from errandry_core.engine.calls import Binding, Call, Outcome
from errandry_core.engine.change import Change
from errandry_core.engine.ids import new_id
from errandry_core.engine.money import in_words
from errandry_core.engine.reads import Reads
from errandry_core.engine.refusals import Invalid, NoBalance, WrongState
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


def book_transfer(call: Call, asked: api.BookTransfer) -> Outcome[api.OpenPayout]:
    log, reads = _sent_in(call, asked.tx_hash), call.reads
    sender = reads.get(Sender, SENDER_KEY)
    booked = reads.find(Booked, booked_key(log.tx_hash)) or Booked(tx_hash=log.tx_hash)
    if booked.micros >= log.micros:
        raise WrongState("already_booked", "That transaction is in the books.", "Nothing needs doing.")
    note = f"{call.caller.actor}: {asked.note}"
    if not booked.micros and (waiting := _open_payout_for(log, asked.payee_id, reads)):
        payout = replace(waiting, status="paid", mined_tx_hash=log.tx_hash, staff_note=note)
        return Outcome(staff_view(payout), books.paid(payout, booked, sender, call.now))
    destination = _destination(log.recipient, asked.payee_id, reads)
    free_micros, floor = funds_of(Payee(destination.payee_id, destination.source), reads)
    lacking_micros = log.micros - booked.micros
    later = f"Book it again when {destination.payee_id} has more. {_OR_COVER_IT}"
    if not free_micros:
        raise NoBalance("insufficient_balance", f"{in_words(lacking_micros)} is to book, and nothing is free.", later)
    payout = Payout(
        payout_id=new_id("pay_", call.now),
        payee_id=destination.payee_id,
        source=destination.source,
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
    return Outcome(view, books.recovered(payout, booked, floor, call.now) + Change(premises=[sender, destination]))


def _sent_in(call: Call, tx_hash: str) -> TransferLog:
    treasury, chain = treasury_of(call), call.services.chain()
    require_its_chain(treasury, chain)
    receipt = chain.receipt(tx_hash)
    if not receipt or not is_final(receipt, chain.block("finalized"), chain):
        error = f"The node shows no such transaction in a final block of {treasury.network}."
        raise WrongState("not_final", error, "Check the hash. A new one is final in about 20 minutes.")
    # Anyone can make USDC log a transfer of nothing in the treasury's name.
    sent = [log for log in receipt.transfers if log.sender == treasury.address and log.micros]
    if len(sent) != 1 or receipt.block.number <= treasury.opened_after.number:
        error = "That is not one transfer of USDC from the treasury, made since its books began."
        raise Invalid("not_a_payout", error, "Check the hash.")
    return sent[0]


def _open_payout_for(log: TransferLog, payee_id: str | None, reads: Reads) -> Payout | None:
    unfinished = reads.get_all(Payout, map(payout_key, sort_keys(reads.store, OPEN_PARTITION)))
    alike = [each for each in unfinished if (each.address, each.net_micros) == (log.recipient, log.micros)]
    if sent := [each.payout_id for each in alike if each.status == "sent"]:
        error = f"Payout {sent[0]} is on its way with the same amount and address, and this may be it."
        raise WrongState("payout_in_flight", error, "Wait until that is paid, returned or unknown.")
    if own := [each for each in alike if each.dispatch and log.tx_hash in each.dispatch.tx_hashes]:
        return own[0]
    alike = [each for each in alike if each.status in {"queued", "unknown"} and payee_id in {None, each.payee_id}]
    _require_one_payee({each.payee_id for each in alike})
    return min(alike, key=lambda each: each.status != "unknown", default=None)


def _destination(address: str, payee_id: str | None, reads: Reads) -> Destination:
    query = Query(payees_partition(address), "lookup")
    keys = [destination_key(payee_id)] if payee_id else [row.key for row in reads.store.query(query).items]
    reads.want(keys)
    found = [each for key in keys if (each := reads.find(Destination, key)) and each.address == address]
    if not found:
        error = f"{address} is not the payout address of {payee_id or 'anyone'}."
        raise WrongState("no_such_payee", error, f"If its payee sets it again, book it then. {_OR_COVER_IT}")
    _require_one_payee({each.payee_id for each in found})
    return found[0]


def _require_one_payee(payee_ids: set[str]) -> None:
    if len(payee_ids) > 1:
        error = f"It could be a payout of any of {', '.join(sorted(payee_ids))}."
        raise Invalid("several_payees", error, "Find out whose it was, and add payee_id.")


BINDINGS = (Binding(api.BOOK_TRANSFER, book_transfer, needs=lambda _: [TREASURY_KEY, SENDER_KEY]),)
