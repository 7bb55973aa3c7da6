"""Money in and out."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from simulation.model.chain import Transaction
from simulation.model.terms import Caller, Request
from simulation.people.crowd import Crowd
from simulation.surroundings.node import personal_sign

_NOTE = "Looked it up."
_SETTING = {"owner": "set_payout_address", "operator": "set_operator_wallet", "staff": "set_fees_address"}
_ASKING = {"owner": "request_payout", "operator": "request_operator_payout", "staff": "withdraw_fees"}


def send_usdc(crowd: Crowd, payments: Sequence[tuple[str, Decimal]]) -> None:
    chain, treasury = crowd.model.chain, crowd.deployment.stack.treasury
    transfers = tuple((wallet, treasury.address if treasury else "", int(usd.scaleb(6))) for wallet, usd in payments)
    crowd.deposit_hashes.append(tx_hash := chain.new_hash())
    chain.waiting[tx_hash] = Transaction(tx_hash, transfers)


def binding(caller: Caller, wallet: str, challenge: Any) -> Request:
    signature = personal_sign(wallet, challenge["message"]).hex()
    return Request(caller, "bind_wallet", {"address": wallet, "signature": signature})


def _requester(crowd: Crowd) -> Caller:
    return crowd.pick(crowd.owners).session if crowd.chance(0.6) else crowd.agent()


def deposit(crowd: Crowd) -> Request:
    """One transaction can hold several transfers, even equal ones, and an amount can hold a fraction of a cent."""
    wallets = [*crowd.model.treasury.wallets] if crowd.chance(0.7) else crowd.wallets[-4:]
    amount = crowd.amount(1, 300) + Decimal("0.000001") * crowd.pick([0, 0, 1])
    send_usdc(crowd, [(crowd.pick(wallets), amount) for _ in range(crowd.pick([1, 1, 2, 3]))])
    return report(crowd)


def report(crowd: Crowd) -> Request:
    return crowd.ask(_requester(crowd), "fund_account", tx_hash=crowd.pick(crowd.deposit_hashes[-4:]))


def bind(crowd: Crowd) -> Request:
    caller, wallet = _requester(crowd), crowd.pick(crowd.wallets[-4:])
    if crowd.chance(0.6):
        crowd.wallets.append(crowd.address())

    def sign(challenge: Any) -> None:
        crowd.follow_ups.append(binding(caller, wallet, challenge))

    return crowd.ask(caller, "request_wallet_challenge", sign, address=wallet)


def decide_a_held_deposit(crowd: Crowd) -> Request:
    deposits = crowd.model.treasury.deposits
    held = [deposit_id for deposit_id, status in deposits.items() if status == "held" or crowd.chance(0.01)]
    if not held:
        return report(crowd)
    whose = crowd.sometimes(0.7, agent_id=crowd.pick(crowd.owners).session.subject_id)
    operation = "assign_deposit" if whose else "keep_as_top_up"
    return crowd.ask(crowd.staff, operation, deposit_id=crowd.pick(held), note=_NOTE, **whose)


def pay_out(crowd: Crowd) -> Request:
    payee = crowd.pick([crowd.operator(), crowd.operator(), crowd.operator(), _requester(crowd), crowd.staff])
    treasury = crowd.model.treasury
    if payee.role != "agent" and (payee.subject_id not in treasury.addresses or crowd.chance(0.06)):
        return crowd.ask(payee, _SETTING[payee.role], address=crowd.address())
    amount = crowd.sometimes(0.95 if payee.role == "owner" else 0.7, amount_usd=crowd.amount(1, 40))
    return crowd.ask(payee, _ASKING.get(payee.role, "request_payout"), **amount, **crowd.sometimes(0.05, dry_run=True))


def pay_out_twice(crowd: Crowd) -> Request:
    """Each is for more than half, so that they race for the last of a balance."""
    payee = crowd.operator()
    amount = (crowd.model.books.held[payee.subject_id, "earnings"] * Decimal("0.6")).quantize(Decimal("0.01"))
    first, second = (crowd.ask(payee, "request_operator_payout", amount_usd=amount + 1) for _ in range(2))
    crowd.follow_ups.append(second)
    return first


def may_be_returned(crowd: Crowd) -> list[str]:
    """Staff look an `unknown` one up first, as the docs tell them to. The product must refuse one that is `sent`."""
    treasury = crowd.model.treasury
    return [
        payout_id
        for payout_id, payout in treasury.payouts.items()
        if payout.status in {"queued", "sent", "unknown"}
        and not (payout.stored["unaccounted_since"] and treasury.transfers_for(payout))
    ]


def oversee_payouts(crowd: Crowd) -> Request:
    if (payout_ids := may_be_returned(crowd)) and crowd.chance(0.4):
        request = crowd.ask(crowd.staff, "return_payout", payout_id=crowd.pick(payout_ids), note=_NOTE)
        request.key = None  # So it is not sent again later, when what staff looked up may be out of date.
        return request
    return crowd.ask(crowd.staff, "stop_payouts" if crowd.chance(0.15) else "resume_payouts", note=_NOTE)


def book_a_transfer(crowd: Crowd) -> Request:
    """The books lack none, so all that it may ever do is to settle an `unknown` payout."""
    hashes = [tx_hash for payout in crowd.model.treasury.payouts.values() for tx_hash in payout.tx_hashes]
    return crowd.ask(crowd.staff, "book_transfer", tx_hash=crowd.pick(hashes[-6:] or crowd.deposit_hashes), note=_NOTE)


WEIGHTS = {
    deposit: 14,
    report: 10,
    bind: 4,
    decide_a_held_deposit: 3,
    pay_out: 30,
    pay_out_twice: 6,
    oversee_payouts: 7,
    book_a_transfer: 4,
}
