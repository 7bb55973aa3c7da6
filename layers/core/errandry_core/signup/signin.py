"""Asking for a link, and exchanging it for a session."""

import secrets
from dataclasses import replace
from datetime import datetime

from errandry.api import signup as api
from errandry.api.vocabulary import Person
from errandry.tokens import SESSION_PREFIX
from errandry_core.accounts.records import Account, account_key
from errandry_core.delegations.records import Delegation, delegation_key
from errandry_core.engine.calls import Binding, Call, Outcome
from errandry_core.engine.change import Change, Tally
from errandry_core.engine.money import micros
from errandry_core.engine.reads import Reads
from errandry_core.engine.records import due_sort_key
from errandry_core.engine.refusals import Forbidden, Invalid, Unauthenticated
from errandry_core.operators.records import Operator, operator_key
from errandry_core.ports.store import Key, Query
from errandry_core.signup import records
from errandry_core.signup.links import address_rate, link_requested
from errandry_core.signup.records import Address, Claim, Link, Pass, Registration, Session
from errandry_core.signup.registration import address_taken

_REGISTRATIONS_OFFERED = 3
# What fits in one transaction.
_ENDED_AT_ONCE = 90
_PASSES: dict[str, type[Pass]] = {Link.KIND: Link, Session.KIND: Session}


def request_link(call: Call, asked: api.RequestLink) -> Outcome[api.NextStep]:
    events = [
        link_requested(claim, call.now, first=isinstance(claim, Registration), landing=asked.landing)
        for claim in _claims(call, asked.role, asked.email)
    ]
    # The same reply whether or not the address is known.
    reply = api.NextStep(next=f"If {asked.email} is registered as {asked.role}, a link is on its way.")
    return Outcome(reply, Change(records=events, tallies=[address_rate(asked.role, asked.email, call.now)]))


def _claims(call: Call, role: Person, email: str) -> list[Claim]:
    if role == "staff":
        return [Claim(role=role, email=email, subject_id=email)] if email in call.services.settings.staff_emails else []
    if address := call.reads.find(Address, records.address_key(role, email)):
        return [address]
    # Someone else may have registered this address too. Each gets its own mail, and the holder picks by its code.
    newest = Query(records.registrations_partition(role, email), descending=True, limit=_REGISTRATIONS_OFFERED)
    return [Registration.from_item(item) for item in call.services.store.query(newest).items]


def live_link(reads: Reads, token: str, now: datetime) -> Link:
    link = reads.find(Link, records.link_key(token))
    if not link or link.expires_at <= now:
        raise Unauthenticated("bad_link", "This link has expired or has been used.", "Ask for a new one.")
    return link


def account_to_confirm(reads: Reads, link: Link) -> Account | None:
    account = reads.get(Account, account_key(link.subject_id)) if link.role == "owner" else None
    return account if account and not account.confirmed_at else None


def operator_to_confirm(reads: Reads, link: Link) -> Operator | None:
    operator = reads.get(Operator, operator_key(link.subject_id)) if link.role == "operator" else None
    return operator if operator and not operator.confirmed_at else None


def confirm(call: Call, asked: api.Confirm) -> Outcome[api.SignedIn]:
    link = live_link(call.reads, asked.token, call.now)
    token = SESSION_PREFIX + secrets.token_urlsafe(32)
    session = Session(
        role=link.role,
        email=link.email,
        subject_id=link.subject_id,
        place=records.session_key(token),
        expires_at=call.services.clock.wall() + records.SESSION_LIFE,
    )
    reply = api.SignedIn(
        role=link.role,
        expires_at=session.expires_at,
        agent_id=link.subject_id if link.role == "owner" else None,
        operator_id=link.subject_id if link.role == "operator" else None,
    )
    # A link that was used was wanted, so it no longer counts against its address.
    rate = address_rate(link.role, link.email, call.now)
    forgiven = [Tally(rate.key, rate.name, -1, discard_at=rate.discard_at)]
    change = Change(records=[session], removals=[link], tallies=forgiven) + _first_confirmation(call, link, asked)
    return Outcome(reply, change, {"session_token": token})


def _first_confirmation(call: Call, link: Link, asked: api.Confirm) -> Change:
    reads = call.reads
    if account := account_to_confirm(reads, link):
        key = reads.get(Delegation, delegation_key(account.first_delegation_id))
        cap = key.cap_micros if asked.spend_cap_usd is None else micros(asked.spend_cap_usd)
        return _claim(reads, link) + Change(
            records=[replace(account, confirmed_at=call.now), replace(key, cap_micros=cap)]
        )
    if asked.spend_cap_usd is not None:
        raise Invalid(
            "invalid_input",
            "spend_cap_usd belongs to an owner's first link only.",
            "Leave it out. An owner changes a cap with PATCH /api/v1/delegations/{id}.",
        )
    if operator := operator_to_confirm(reads, link):
        return _claim(reads, link) + Change(records=[replace(operator, confirmed_at=call.now)])
    return Change()


def _claim(reads: Reads, link: Link) -> Change:
    address = reads.find(Address, records.address_key(link.role, link.email))
    # If it is this subject's own, a twin has just confirmed: the commit conflicts, and the next attempt sees why.
    if address and address.subject_id != link.subject_id:
        raise address_taken(link.role)
    return Change(records=[Address(role=link.role, email=link.email, subject_id=link.subject_id)])


def sign_out(call: Call, asked: api.SignOut) -> Outcome[api.SignedOut]:
    if call.caller.by_token:
        raise Forbidden("needs_session", "A token is not a session.", "Revoke it instead.")
    session = call.reads.get(Session, Key(call.caller.credential_id))
    others = _other_passes(call, session) if asked.everywhere else []
    if len(others) > _ENDED_AT_ONCE:
        reply = api.SignedOut(next="Send this again.", more=True)
        return Outcome(reply, Change(removals=others[:_ENDED_AT_ONCE]), rehearsal=True)
    return Outcome(api.SignedOut(next="You are signed out."), Change(removals=[session, *others]))


def _other_passes(call: Call, own: Session) -> list[Pass]:
    """Links too, since each would give a new session."""
    live = due_sort_key(call.services.clock.wall())
    query = Query(records.passes_partition(own.role, own.subject_id), "lookup", above=live, limit=1000)
    rows = [row for row in call.services.store.query(query).items if row.key != own.key]
    call.reads.want(row.key for row in rows)
    return [found for row in rows if (found := call.reads.find(_PASSES[row.kind], row.key))]


BINDINGS = (
    Binding(api.REQUEST_LINK, request_link),
    Binding(api.CONFIRM, confirm),
    Binding(api.SIGN_OUT, sign_out, open_to_applicants=True, open_while_suspended=True),
)
