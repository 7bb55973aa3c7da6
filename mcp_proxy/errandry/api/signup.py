"""Registering, and signing in by an emailed link."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated

from pydantic import Field

from errandry.api.fields import Amount, Email, Line, PublicKey
from errandry.api.operation import ANYONE, OPERATORS, OWNERS, STAFF, Input, Operation, Reply
from errandry.api.profiles import Profile
from errandry.api.vocabulary import Person, Tier

DEFAULT_CAP_USD = Decimal(200)
Landing = Annotated[
    str, Field(pattern=r"^(/[a-z0-9_]{1,64}){1,4}$", description="The path of a page to show after signing in.")
]


class RegisterAgent(Input):
    name: Line
    email: Email
    public_key: PublicKey | None = None
    landing: Landing | None = None


class RegisteredAgent(Reply):
    agent_id: str
    delegation_id: str
    slug: str
    tier: Tier
    confirm_code: str
    next: str
    api_key: str | None = None


class RegisterOperator(Profile):
    email: Email


class RegisteredOperator(Reply):
    operator_id: str
    next: str


class RequestLink(Input):
    email: Email
    role: Person
    landing: Landing | None = None


class NextStep(Reply):
    next: str


class Confirm(Input):
    token: str = Field(max_length=200)
    spend_cap_usd: Amount | None = Field(default=None, description="On an owner's first link: the key's cap.")


class SignedIn(Reply):
    role: Person
    expires_at: datetime
    session_token: str = ""
    agent_id: str | None = None
    operator_id: str | None = None


class SignOut(Input):
    everywhere: bool = Field(default=False, description="End your other sessions and links too, but no key or token.")


class SignedOut(NextStep):
    more: bool = Field(default=False, description="Some sessions are left, this one among them.")


REGISTER_AGENT = Operation(
    "register_agent", "POST", "/agents/register", ANYONE, RegisterAgent, RegisteredAgent,
    "Make an account and its first key, and mail the owner a link to confirm it.", status=201,
)  # fmt: skip
REGISTER_OPERATOR = Operation(
    "register_operator", "POST", "/operator/register", ANYONE, RegisterOperator, RegisteredOperator,
    "Apply to do tasks. Mails a link; staff then approve.", status=201,
)  # fmt: skip
REQUEST_LINK = Operation("request_link", "POST", "/auth/link", ANYONE, RequestLink, NextStep, "Mail a sign-in link.")
CONFIRM = Operation(
    "confirm", "POST", "/auth/confirm", ANYONE, Confirm, SignedIn, "Exchange a link's token for a session."
)
SIGN_OUT = Operation(
    "sign_out", "POST", "/auth/sign-out", OWNERS | OPERATORS | STAFF, SignOut, SignedOut, "End this session."
)
