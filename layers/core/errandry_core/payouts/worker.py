"""One run of the payout function. It can be killed between any two lines, and the next run goes on from the Store."""

import logging
import time
from functools import partial

from errandry_core.engine.attempts import transact
from errandry_core.engine.reads import Reads
from errandry_core.payouts.records import OPEN_PARTITION, Payout, payout_key
from errandry_core.payouts.settling import settle
from errandry_core.payouts.signing import MOST_IN_FLIGHT, Desk
from errandry_core.payouts.watching import watch
from errandry_core.ports.errors import ChainUnavailable
from errandry_core.ports.services import Services
from errandry_core.ports.store import Query, sort_keys
from errandry_core.treasury import ceiling, gas
from errandry_core.treasury.opening import require_its_chain
from errandry_core.treasury.records import SENDER_KEY, TREASURY_KEY, Sender, Treasury

BUDGET_S = 35

logger = logging.getLogger("errandry")


def work(services: Services) -> None:
    treasury = Reads(services.store).find(Treasury, TREASURY_KEY)
    if not treasury:
        return
    chain, stop_at = services.chain(), time.monotonic() + BUDGET_S
    require_its_chain(treasury, chain)
    transact(services, partial(ceiling.open_day, treasury, chain))
    final = chain.block("finalized")
    final_nonce = chain.nonce(treasury.address, final.number)
    transact(services, partial(watch, final_nonce, treasury, chain))
    for flight in _sender(services).in_flight:
        if flight.nonce < final_nonce and time.monotonic() < stop_at:
            transact(services, partial(settle, flight.payout_id, final, treasury, chain))
    sender = _sender(services)
    if not sender.stopped_because and services.store.query(Query(OPEN_PARTITION, limit=1)).items:
        market, gas_wei = chain.market_fees(), chain.gas_wei(treasury.address)
        desk = Desk(
            services, treasury, chain, market, gas_wei, chain.nonce(treasury.address, chain.block("latest").number)
        )
        _send(desk, sender, stop_at)


def _sender(services: Services) -> Sender:
    return Reads(services.store).get(Sender, SENDER_KEY)


def _send(desk: Desk, sender: Sender, stop_at: float) -> None:
    """Lowest nonce first, since a node mines nothing past a gap."""
    services = desk.services
    for flight in sender.in_flight:
        if flight.nonce >= desk.mined_nonce and time.monotonic() < stop_at:
            transact(services, partial(desk.raise_fee, flight.payout_id))
            _broadcast(desk, flight.payout_id)
    room, flying = MOST_IN_FLIGHT - len(sender.in_flight), {flight.payout_id for flight in sender.in_flight}
    failure = None
    for payout_id in sort_keys(services.store, OPEN_PARTITION):
        if room <= 0 or time.monotonic() > stop_at:
            break
        try:
            if payout_id not in flying:
                transact(services, partial(desk.sign_first, payout_id))
                room -= _broadcast(desk, payout_id)
        except ChainUnavailable as error:  # It may be about this payout alone, which must not hold up the rest.
            failure = error
    if failure:
        raise failure


def _broadcast(desk: Desk, payout_id: str) -> bool:
    """Only ever what the Store holds. Gives whether there was anything to send."""
    payout = Reads(desk.services.store).get(Payout, payout_key(payout_id))
    if payout.status != "sent":
        return False
    desk.spare_wei -= gas.most_cost_wei(payout.dispatched.fees)
    try:
        desk.chain.broadcast(payout.dispatched.newest)
    except ChainUnavailable as error:  # Also when the node has it already. The next run sends it again.
        logger.info("broadcasting %s: %s", payout_id, error)
    return True
