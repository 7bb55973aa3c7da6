"""Quoting a payout and asking for one."""

from typing import Literal

from errandry.api import payouts as api
from errandry.api.operation import Role
from errandry_core.engine.calls import Binding, Call, Outcome
from errandry_core.engine.change import Change
from errandry_core.engine.events import Event
from errandry_core.engine.ids import new_id
from errandry_core.engine.money import DOLLAR, in_words, micros, usd
from errandry_core.engine.rates import one_more
from errandry_core.engine.refusals import Invalid, OverLimit, WrongState
from errandry_core.ledger.transfers import Book, balance_key
from errandry_core.payouts import books
from errandry_core.payouts.payees import Payee, address_view, funds_of, payee_keys, payee_of
from errandry_core.payouts.records import Destination, Payout, destination_key
from errandry_core.payouts.views import payout_view
from errandry_core.ports.store import Key
from errandry_core.treasury import ceiling
from errandry_core.treasury.records import treasury_of
from errandry_core.treasury.standing import real_account

LEAST_MICROS = DOLLAR
WITHDRAWAL_ASKED = "withdrawal.asked"
WITHDRAW_PATH = "/withdraw"
_ASKS_PER_WINDOW = 3
_WHERE_TO_SET = {
    Book.EARNINGS: "Enter it on the page /operator/earnings.",
    Book.AVAILABLE: f"Enter it on the page {WITHDRAW_PATH}.",
    Book.DRAWN: "Enter it on the page /staff/treasury.",
}


def request_payout(call: Call, asked: api.RequestPayout) -> Outcome[api.PayoutView]:
    if call.caller.role is Role.AGENT:
        return _ask_the_owner(call, asked)
    if not asked.dry_run:
        treasury_of(call)
    payee = payee_of(call.caller)
    free_micros, floor = funds_of(payee, call.reads)
    amount_micros = micros(asked.amount_usd) or free_micros
    if amount_micros > free_micros:
        raise floor.refusal(free_micros)
    _require_within_limits(call, amount_micros)
    if asked.dry_run:
        return Outcome(_quote(call, payee, amount_micros), rehearsal=True)
    destination = _destination(call, payee)
    payout = Payout(
        payout_id=new_id("pay_", call.now),
        payee_id=payee.payee_id,
        source=payee.source,
        address=destination.address,
        amount_micros=amount_micros,
        gas_fee_micros=_gas_fee_micros(call, payee),
        requested_at=call.now,
    )
    reserved = books.reserve(payout, floor, call.now)
    return Outcome(payout_view(payout), reserved + Change(premises=[destination]), made=payout.payout_id)


def _gas_fee_micros(call: Call, payee: Payee) -> int:
    return 0 if payee.source is Book.DRAWN else call.services.settings.payouts.gas_fee_micros


def _require_within_limits(call: Call, amount_micros: int) -> None:
    ceiling_micros = ceiling.ceiling_micros(call.services.settings.payouts, payee_of(call.caller).source)
    if amount_micros < LEAST_MICROS:
        error = f"The least payout is {in_words(LEAST_MICROS)}, and this is {in_words(amount_micros)}."
        raise OverLimit("payout_too_small", error, "Ask for more, or wait until there is more.")
    if amount_micros > ceiling_micros:
        error = f"One payout can be at most {in_words(ceiling_micros)}."
        raise OverLimit("payout_too_large", error, "Ask for it in parts.")


def _destination(call: Call, payee: Payee) -> Destination:
    destination = call.reads.find(Destination, destination_key(payee.payee_id))
    if not destination:
        raise WrongState("no_payout_address", "There is no address to pay to.", _WHERE_TO_SET[payee.source])
    if held_until := address_view(destination, call.now).held_until:
        raise WrongState(
            "payouts_held",
            "The payout address was replaced, which holds payouts for 24 hours.",
            f"Ask again after {held_until:%Y-%m-%d %H:%M} UTC.",
        )
    return destination


def _unsent(
    call: Call, status: Literal["quoted", "needs_owner"], amount_micros: int, next_step: str, **more: str | None
) -> api.PayoutView:
    gas_fee_micros = _gas_fee_micros(call, payee_of(call.caller))
    view = api.PayoutView(
        status=status,
        amount_usd=usd(amount_micros),
        gas_fee_usd=usd(gas_fee_micros),
        net_amount_usd=usd(amount_micros - gas_fee_micros),
        next=next_step,
    )
    return view.model_copy(update=more)


def _quote(call: Call, payee: Payee, amount_micros: int) -> api.PayoutView:
    """The fee is quoted even while something else stands in the way."""
    try:
        address, next_step = _destination(call, payee).address, "Nothing was paid. Ask again without dry_run."
    except WrongState as obstacle:
        address, next_step = None, f"{obstacle.error} {obstacle.fix}"
    return _unsent(call, "quoted", amount_micros, next_step, address=address)


def _ask_the_owner(call: Call, asked: api.RequestPayout) -> Outcome[api.PayoutView]:
    """It reads no balance, which the agent may have no scope to know, and names no address."""
    account, amount_micros = real_account(call), micros(asked.amount_usd)
    if not amount_micros:
        raise Invalid("invalid_input", "amount_usd is missing.", "Add amount_usd.")
    _require_within_limits(call, amount_micros)
    if asked.dry_run:
        return Outcome(_unsent(call, "quoted", amount_micros, "Nothing was asked of the owner."), rehearsal=True)
    treasury_of(call)
    url = f"{call.public_url}{WITHDRAW_PATH}?amount_usd={asked.amount_usd}"
    next_step = "Only the owner can withdraw. We have mailed them; you may also pass on approval_url."
    event = Event.new(WITHDRAWAL_ASKED, account.account_id, call.now, amount=in_words(amount_micros))
    ration = one_more(f"withdrawals {account.account_id}", _ASKS_PER_WINDOW, "requests to the owner", call.now)
    reply = _unsent(call, "needs_owner", amount_micros, next_step, approval_url=url)
    return Outcome(reply, Change(records=[event], tallies=[ration]))


def _needs(call: Call) -> list[Key]:
    return [*payee_keys(call), balance_key(payee_of(call.caller).payee_id)]


BINDINGS = (
    Binding(api.PAY_OWNER, request_payout, needs=_needs),
    Binding(api.PAY_OPERATOR, request_payout, needs=_needs),
    Binding(api.PAY_FEES, request_payout, needs=_needs),
)
