"""Placing addresses. Someone will travel to the answer, so a doubtful one is refused."""

import hashlib
import logging
import time
from collections.abc import Iterable
from concurrent import futures
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from errandry.api.task_terms import Location
from errandry_core.accounts.records import Account, account_key
from errandry_core.engine.attempts import transact
from errandry_core.engine.calls import Call
from errandry_core.engine.change import Change
from errandry_core.engine.geography import Point
from errandry_core.engine.rates import one_more
from errandry_core.engine.reads import Reads
from errandry_core.engine.records import Record
from errandry_core.engine.refusals import Invalid, TryAgain
from errandry_core.ports.errors import Unavailable
from errandry_core.ports.geocoder import Candidate, Geocoder
from errandry_core.ports.store import Key

BUDGET_S = 12
# Long enough that posting gets the very match that the dry run showed.
_KEPT_FOR = timedelta(days=7)
_SAME_PLACE_KM = 0.25
_LOOKUPS_PER_WINDOW = {True: 2000, False: 25}
_SEND_COORDINATES = "Send lat and lng."

logger = logging.getLogger("errandry")


def _key(account_id: str, address: str) -> Key:
    return Key(f"GEOCODED#{hashlib.sha256(f'{account_id} {address}'.encode()).hexdigest()[:32]}")


@dataclass(frozen=True, kw_only=True)
class Geocoded(Record):
    KIND = "geocoded"
    VERSIONED = False

    place: Key
    candidates: tuple[Candidate, ...]
    at: datetime

    @property
    def key(self) -> Key:
        return self.place

    @property
    def discard_at(self) -> datetime:
        return self.at + _KEPT_FOR


class Atlas:
    """The addresses of one request, looked up together."""

    def __init__(self, call: Call, locations: Iterable[Location | None]) -> None:
        self._found: dict[str, Geocoded | None] = {}
        keys = {
            each.address: _key(call.caller.account_id, each.address) for each in locations if each and each.lat is None
        }
        if keys and (geocoder := call.services.geocoder):
            call.reads.want(keys.values())
            self._found = {address: call.reads.find(Geocoded, key) for address, key in keys.items()}
            self._look_up({address: key for address, key in keys.items() if not self._found[address]}, geocoder, call)

    def _look_up(self, keys: dict[str, Key], geocoder: Geocoder, call: Call) -> None:
        """Each answer is stored as it comes, so a request that runs out of time leaves less for the next."""
        account = call.reads.get(Account, account_key(call.caller.account_id))
        most, stop_at = _LOOKUPS_PER_WINDOW[bool(account.confirmed_at)], time.monotonic() + BUDGET_S
        ration = one_more(f"addresses of {account.account_id}", most, "new addresses", call.now)

        def find(address: str) -> Geocoded | None:
            try:
                candidates = geocoder.find(address) if time.monotonic() < stop_at else None
            except Unavailable as error:
                logger.warning("geocoding: %s", error)
                return None
            if candidates is None:
                return None
            found = Geocoded(place=keys[address], candidates=tuple(candidates), at=call.now)
            Change(records=[found]).commit(Reads(call.services.store))
            return found

        if keys:
            transact(call.services, lambda *_: Change(tallies=[replace(ration, amount=len(keys))]))
            with futures.ThreadPoolExecutor(geocoder.lookups_at_once) as pool:
                self._found |= dict(zip(keys, pool.map(find, keys), strict=True))
        if missing := sum(found is None for found in self._found.values()):
            transact(call.services, lambda *_: Change(tallies=[replace(ration, amount=-missing, bound=None)]))
            error = f"The geocoder has not answered for {missing} of {len(self._found)} addresses. Nothing was posted."
            raise TryAgain("geocoder_unavailable", error, "Try again: what it found is kept. Or send lat and lng.")

    def point_of(self, location: Location) -> Point:
        return (
            Point(*self.match(location)[:2])
            if location.lat is None or location.lng is None
            else Point(location.lat, location.lng)
        )

    def match(self, location: Location) -> Candidate:
        found = self._found.get(location.address)
        if not found:
            raise Invalid("coordinates_needed", "This service cannot look up addresses.", _SEND_COORDINATES)
        exact = [each for each in found.candidates if each.is_exact]
        if exact and all(Point(*each[:2]).km_to(Point(*exact[0][:2])) <= _SAME_PLACE_KM for each in exact):
            return exact[0]
        labels = "; ".join(repr(each.label[:120]) for each in (exact or found.candidates)[:3])
        doubt = (
            f"fits several places: {labels}"
            if exact
            else f"fits no one building; the nearest: {labels}"
            if labels
            else "was not found"
        )
        raise Invalid(
            "uncertain_address", f"The address {doubt}.", "Give the number, town and country. Or send lat and lng."
        )
