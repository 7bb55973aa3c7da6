"""Whose money a caller takes out, and the address that it goes to."""

from datetime import datetime, timedelta
from typing import NamedTuple

from errandry.api import payouts as api
from errandry.api.operation import Role
from errandry_core.engine.calls import Binding, Call, Caller, Outcome
from errandry_core.engine.change import Bound, Change
from errandry_core.engine.events import Event
from errandry_core.engine.money import in_words
from errandry_core.engine.rates import one_more
from errandry_core.engine.reads import Reads
from errandry_core.engine.refusals import Forbidden, Invalid, NoBalance
from errandry_core.ledger.transfers import HOUSE, Book, balance_key, total_micros
from errandry_core.payouts.records import Destination, destination_key
from errandry_core.ports.store import ABSENT, Key
from errandry_core.treasury import addresses
from errandry_core.treasury.records import NETWORKS, TREASURY_KEY, Treasury

ADDRESS_SET = "payout_address.set"
HOLD = timedelta(hours=24)
# Zero, the precompiles and the customary burn address all lie below this, and nobody has the key to any of them.
_LOWEST_ADDRESS = 0x10000


class Payee(NamedTuple):
    payee_id: str
    source: Book


def payee_of(caller: Caller) -> Payee:
    if caller.role is Role.OPERATOR:
        return Payee(caller.actor, Book.EARNINGS)
    return Payee(HOUSE, Book.DRAWN) if caller.role is Role.STAFF else Payee(caller.account_id, Book.AVAILABLE)


class Funds(NamedTuple):
    free_micros: int
    floor: Bound


def funds_of(payee: Payee, reads: Reads) -> Funds:
    # Fees only ever grow, so a total that is a moment old is a safe floor.
    earned_micros = total_micros(reads, Book.FEES) if payee.source is Book.DRAWN else 0
    free_micros = earned_micros + reads.counters(balance_key(payee.payee_id)).get(payee.source, 0)
    too_little = NoBalance(
        "insufficient_balance", f"Only {in_words(free_micros)} is free to pay out.", "Ask for that much, or less."
    )
    return Funds(free_micros, Bound(-earned_micros, lambda _: too_little))


def payee_keys(call: Call) -> list[Key]:
    return [TREASURY_KEY, destination_key(payee_of(call.caller).payee_id)]


def address_view(destination: Destination, now: datetime) -> api.PayoutAddress:
    held_until = destination.held_until
    return api.PayoutAddress(
        address=destination.address, held_until=held_until if held_until and held_until > now else None
    )


def _payable(call: Call, pasted: str) -> str:
    address, treasury = addresses.as_pasted(pasted), call.reads.find(Treasury, TREASURY_KEY)
    ours = {treasury.address, treasury.usdc} if treasury else set()
    if int(address, 16) < _LOWEST_ADDRESS or address in ours | {network.usdc for network in NETWORKS.values()}:
        raise Invalid(
            "unpayable_address",
            "That is a burn address, USDC's own contract or Errandry's deposit address. You would lose the money.",
            "Copy the address under Receive in your own wallet.",
        )
    return address


def set_address(call: Call, asked: api.SetAddress) -> Outcome[api.PayoutAddress]:
    payee, session_ends_at = payee_of(call.caller), call.caller.session_ends_at
    if not session_ends_at:
        raise Forbidden(
            "needs_session", "A token cannot say where money goes.", "Sign in by email, and use the session."
        )
    address, earlier = _payable(call, asked.address), call.reads.find(Destination, destination_key(payee.payee_id))
    # So that signing in afresh and setting the address wins against a stolen session for good.
    if earlier and session_ends_at < earlier.set_by_session_ending:
        raise Forbidden("older_session", "The address was set after a later sign-in than this one.", "Sign in again.")
    is_same = earlier is not None and earlier.address == address
    destination = Destination(
        version=earlier.version if earlier else ABSENT,
        payee_id=payee.payee_id,
        address=address,
        held_until=(earlier.held_until if is_same else call.now + HOLD) if earlier else None,
        set_by_session_ending=session_ends_at,
    )
    change = Change(records=[destination])
    if not is_same:
        facts = {"source": payee.source, "address": address, "earlier": earlier.address if earlier else ""}
        # By session, or a thief could use up the ration of the person that they stole from.
        ration = one_more(f"addresses {call.caller.credential_id}", 10, "changes of address", call.now)
        change += Change(records=[Event.new(ADDRESS_SET, payee.payee_id, call.now, None, **facts)], tallies=[ration])
    return Outcome(address_view(destination, call.now), change)


BINDINGS = (
    Binding(api.SET_OWNER_ADDRESS, set_address, needs=payee_keys),
    Binding(api.SET_OPERATOR_ADDRESS, set_address, needs=payee_keys, open_to_applicants=True),
    Binding(api.SET_FEES_ADDRESS, set_address, needs=payee_keys),
)
