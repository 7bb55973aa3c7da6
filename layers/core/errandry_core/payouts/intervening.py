"""Staff's view of unfinished payouts, and giving one back."""

from dataclasses import replace

from errandry.api import payouts as api
from errandry.api.fields import Listing, Paging
from errandry.api.operation import Role
from errandry_core.engine.calls import Binding, Call, Outcome, Target
from errandry_core.engine.paging import page
from errandry_core.engine.refusals import WrongState
from errandry_core.payouts import books
from errandry_core.payouts.records import OPEN_PARTITION, OpenRow, Payout, payout_key
from errandry_core.payouts.views import payout_view
from errandry_core.ports.store import Query
from errandry_core.treasury.records import SENDER_KEY, Sender

_PAYOUT = Target(
    "payout", Payout, lambda ids: payout_key(ids["payout_id"]), lambda caller, *_: caller.role is Role.STAFF
)
_BECAUSE = "Staff returned it."


def staff_view(payout: Payout) -> api.OpenPayout:
    dispatch = payout.dispatch
    return api.OpenPayout(
        **dict(payout_view(payout)),
        payee_id=payout.payee_id,
        nonce=dispatch.nonce if dispatch else None,
        signed_tx_hashes=list(dispatch.tx_hashes) if dispatch else [],
    )


def list_open(call: Call, asked: Paging) -> Outcome[Listing[api.OpenPayout]]:
    def show(rows: list[OpenRow]) -> list[api.OpenPayout]:
        return [*map(staff_view, call.reads.get_all(Payout, (payout_key(row.payout_id) for row in rows)))]

    return Outcome(page(call.services.store, OpenRow, [Query(OPEN_PARTITION)], asked, show))


def give_back(call: Call, asked: api.ReturnPayout) -> Outcome[api.OpenPayout]:
    payout = replace(call.target(Payout), staff_note=f"{call.caller.actor}: {asked.note}")
    if payout.status not in {"queued", "unknown"}:
        raise WrongState(
            "wrong_state",
            f"That payout is {payout.status}.",
            "Only one that is unsigned, or whose nonce is used up, can be returned: any other could still arrive.",
        )
    change = books.returned(payout, _BECAUSE, call.reads.get(Sender, SENDER_KEY), call.now)
    return Outcome(staff_view(replace(payout, status="returned", returned_because=_BECAUSE)), change)


BINDINGS = (
    Binding(api.LIST_OPEN_PAYOUTS, list_open),
    Binding(api.RETURN_PAYOUT, give_back, _PAYOUT, needs=lambda _: [SENDER_KEY]),
)
