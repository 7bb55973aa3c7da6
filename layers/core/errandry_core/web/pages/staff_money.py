"""The treasury, for staff."""

from errandry.api import payouts, treasury
from errandry_core.engine.money import in_words, micros
from errandry_core.engine.refusals import TryAgain
from errandry_core.payouts import intervening
from errandry_core.treasury import overseeing
from errandry_core.web import cashing_out
from errandry_core.web.page import Action, Page, operations_of, sending
from errandry_core.web.responses import Response
from errandry_core.web.visit import Visit

_OPERATIONS = cashing_out.OPERATIONS | operations_of(intervening.BINDINGS, overseeing.BINDINGS)


def _position(visit: Visit) -> treasury.TreasuryView:
    return visit.run_in("DepositsFunction", treasury.GET_TREASURY)


_CASHING_OUT = cashing_out.CashingOut(
    payouts.SET_FEES_ADDRESS,
    payouts.PAY_FEES,
    payouts.LIST_FEES_PAYOUTS,
    lambda visit: _position(visit).fees_withdrawable_usd,
)


def _show(visit: Visit) -> Response:
    """Staff must be able to stop payouts while the node is down."""
    unfinished, position, outage = visit.run(payouts.LIST_OPEN_PAYOUTS, limit=50), None, None
    try:
        position = None if visit.services.settings.play_money else _position(visit)
    except TryAgain as refusal:
        outage = refusal.error
    shown = {"treasury": position, "outage": outage, "unfinished": unfinished, **_CASHING_OUT.shown(visit)}
    return visit.render("staff/treasury.html", **shown)


def _book(visit: Visit) -> Response:
    payout = visit.run_in("DepositsFunction", payouts.BOOK_TRANSFER, **visit.given_for(payouts.BOOK_TRANSFER))
    visit.said = f"Booked {in_words(micros(payout.amount_usd))} to {payout.payee_id}. {payout.next}"
    return _show(visit)


_ACTIONS = {
    "book": Action(_book),
    "stop": sending(treasury.STOP_PAYOUTS, "Payouts are stopped."),
    "resume": sending(treasury.RESUME_PAYOUTS, "The stop is lifted."),
    "return": sending(payouts.RETURN_PAYOUT, "It is back in its payee's balance."),
}
PAGES = (Page("/staff/treasury", "staff", _OPERATIONS, _show, _ACTIONS | _CASHING_OUT.actions),)
