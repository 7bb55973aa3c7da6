"""What needs no session: the front page, joining, and signing in and out."""

from contextlib import suppress
from typing import get_args

from errandry.api import local, signup
from errandry.api.vocabulary import Person
from errandry.tokens import Seed
from errandry_core.accounts import play_money
from errandry_core.engine.money import in_words
from errandry_core.engine.reads import Reads
from errandry_core.engine.refusals import Unauthenticated
from errandry_core.engine.validation import validate
from errandry_core.signup import registration, signin
from errandry_core.signup.records import Link
from errandry_core.web import sessions
from errandry_core.web.page import Action, Page, operations_of
from errandry_core.web.profile_form import profile_from
from errandry_core.web.responses import Response
from errandry_core.web.visit import Visit

_OPERATIONS = operations_of(registration.BINDINGS, signin.BINDINGS, [play_money.FUND])


def _show_home(visit: Visit) -> Response:
    return visit.render("entrance/home.html", roles=sessions.roles_in(visit.http), url=visit.http.public_url)


def _show_sign_in(visit: Visit) -> Response:
    fields = visit.fields
    return visit.render("entrance/sign_in.html", as_role=fields.get("role"), landing=fields.get("landing", ""))


def _mail_a_link(visit: Visit) -> Response:
    visit.run(signup.REQUEST_LINK, **{name: visit.fields.get(name) for name in ("email", "role", "landing")})
    return visit.render("entrance/mailed.html", email=visit.fields["email"], is_new=False)


def _join(visit: Visit) -> Response:
    visit.run(signup.REGISTER_OPERATOR, email=visit.fields.get("email", ""), **profile_from(visit.fields))
    return visit.render("entrance/mailed.html", email=visit.fields["email"], is_new=True)


def _show_start(visit: Visit) -> Response:
    return visit.render("entrance/start.html", made=None, landing=visit.fields.get("landing", ""))


def _start(visit: Visit) -> Response:
    """Nobody gets the first key. Its owner can replace it under Keys, and so get one."""
    given = {name: visit.fields.get(name) for name in ("email", "landing")}
    made = visit.run(signup.REGISTER_AGENT, name="Spare key", public_key=Seed().public_key, **given)
    return visit.render("entrance/start.html", made=made, email=given["email"])


def _link(visit: Visit, reads: Reads) -> Link:
    return signin.live_link(reads, visit.fields.get("token", ""), visit.services.clock.now())


def _show_link(visit: Visit) -> Response:
    """Opening it uses nothing up, because mail scanners open links too."""
    link = _link(visit, reads := Reads(visit.services.store))
    return visit.render(
        "entrance/confirm.html",
        link=link,
        token=visit.fields["token"],
        account=signin.account_to_confirm(reads, link),
        applicant=signin.operator_to_confirm(reads, link),
        default_cap=signup.DEFAULT_CAP_USD,
    )


def _confirm(visit: Visit) -> Response:
    link, fields = _link(visit, Reads(visit.services.store)), visit.fields
    amount = fields.get("play_money_usd", "").strip()
    funding = {"agent_id": link.subject_id, "amount_usd": amount}
    wants_funds = visit.services.settings.play_money and link.role == "owner" and amount.strip("0.")
    if wants_funds:  # Before confirming, so that a slip does not use up the link.
        validate(local.Fund, funding)
    signed_in = visit.run(signup.CONFIRM, token=fields["token"], spend_cap_usd=fields.get("spend_cap_usd"))
    visit.session = signed_in.session_token
    if wants_funds:
        visit.run(local.FUND, **funding)
    response = Response.redirect(link.landing or f"/{link.role}")
    response.cookies = sessions.setting(link.role, signed_in.session_token, visit.http)
    return response


def _sign_out(visit: Visit) -> Response:
    with suppress(Unauthenticated):
        while visit.run(signup.SIGN_OUT, everywhere="everywhere" in visit.fields).more:
            pass
    response = Response.redirect("/")
    response.cookies = sessions.setting(visit.role or "owner", "", visit.http)
    response.headers["clear-site-data"] = '"storage"'  # Drafts of proof.
    return response


PAGES = (
    Page("/", None, {}, _show_home),
    Page(
        "/getting-paid",
        None,
        {},
        lambda visit: visit.render(
            "entrance/getting_paid.html", gas_fee=in_words(visit.services.settings.payouts.gas_fee_micros)
        ),
    ),
    Page("/join", None, _OPERATIONS, lambda visit: visit.render("entrance/join.html"), {"join": Action(_join)}),
    Page("/start", None, _OPERATIONS, _show_start, {"start": Action(_start)}),
    Page("/sign-in", None, _OPERATIONS, _show_sign_in, {"mail": Action(_mail_a_link)}),
    Page("/auth/confirm", None, _OPERATIONS, _show_link, {"confirm": Action(_confirm)}),
    *(
        Page(f"/sign-out/{role}", role, _OPERATIONS, lambda _: Response.redirect("/"), {"leave": Action(_sign_out)})
        for role in get_args(Person)
    ),
)
