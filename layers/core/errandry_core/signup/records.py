"""Who holds an address, and the links and sessions that prove it. Only hashes of their tokens are kept."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta

from errandry.api.vocabulary import Person
from errandry_core.engine.records import Record, due_sort_key
from errandry_core.ports.store import Key

SESSION_LIFE = timedelta(days=14)


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def address_key(role: Person, email: str) -> Key:
    return Key(f"ADDRESS#{role}#{email}")


def registrations_partition(role: Person, email: str) -> str:
    return f"REGISTRATIONS#{role}#{email}"


def link_key(token: str) -> Key:
    return Key(f"LINK#{_hashed(token)}")


def session_key(token: str) -> Key:
    return Key(f"SESSION#{_hashed(token)}")


def passes_partition(role: Person, subject_id: str) -> str:
    return f"PASSES#{role}#{subject_id}"


@dataclass(frozen=True, kw_only=True)
class Claim(Record):
    role: Person
    email: str
    # An account's id, an operator's id, or a staff member's email.
    subject_id: str


@dataclass(frozen=True, kw_only=True)
class Registration(Claim):
    """An address that someone gave. Anyone can give any address, so it reserves nothing."""

    KIND = "registration"

    @property
    def key(self) -> Key:
        return Key(registrations_partition(self.role, self.email), self.subject_id)


@dataclass(frozen=True, kw_only=True)
class Address(Claim):
    """An address whose holder has confirmed it."""

    KIND = "address"

    @property
    def key(self) -> Key:
        return address_key(self.role, self.email)


@dataclass(frozen=True, kw_only=True)
class Pass(Claim):
    place: Key
    expires_at: datetime

    @property
    def key(self) -> Key:
        return self.place

    @property
    def lookup(self) -> Key:
        return Key(
            passes_partition(self.role, self.subject_id), f"{due_sort_key(self.expires_at)} {self.key.partition}"
        )

    @property
    def discard_at(self) -> datetime:
        return self.expires_at


@dataclass(frozen=True, kw_only=True)
class Link(Pass):
    KIND = "link"

    # The path of the page to show after signing in.
    landing: str | None = None


@dataclass(frozen=True, kw_only=True)
class Session(Pass):
    KIND = "session"


@dataclass(frozen=True, kw_only=True)
class Slug(Record):
    KIND = "slug"

    slug: str
    account_id: str

    @property
    def key(self) -> Key:
        return Key(f"SLUG#{self.slug}")
