"""Whatever happens to a payout, it is paid once or returned once, and it blocks no later one."""

import itertools
import random
from contextlib import suppress
from functools import partial

import pytest

from errandry_core.ports.errors import Unavailable
from errandry_core.ports.store import Put
from tests.support import damage
from tests.support.chains import FINAL_AFTER, USD, new_address, refused_by_node, statuses
from tests.support.world import DAY, MINUTE, at_once

pytestmark = pytest.mark.anvil


class Killed(BaseException):
    """Nothing in the product can catch it."""


@pytest.fixture
def world(anvil_world):
    return anvil_world


@pytest.fixture
def owner(world):
    return world.payee(1000)


def ask(owner, usd=10):
    return owner.post("/agents/payout", amount_usd=usd)["payout_id"]


def outcome(world, owner):
    """Also proves that the way is clear, with one more payout."""
    world.rpc("evm_setAutomine", True)
    world.pay_out()
    before = statuses(owner), owner.money()[0], world.usd_at(owner.address)
    later = world.payee(2)
    ask(later, 2)
    world.pay_out()
    assert (statuses(later), world.usd_at(later.address), world.surplus_micros()) == (["paid"], 1.95, 0)
    return before


def sent_hash(owner):
    return owner.get("/agents/payouts")["data"][0]["tx_hash"]


class Faults:
    """Counts the payout function's steps: before and after each commit, signature and request to the node."""

    def __init__(self, world, monkeypatch):
        self.strike = lambda: None
        for port, name in ((world.stack.store, "commit"), (world.stack.services.signer, "sign")):
            monkeypatch.setattr(port, name, partial(self._step, getattr(port, name)))
        world.node.meddle = lambda method, params, honest: self._step(honest, method, params)
        self._world = world

    def _step(self, real, *arguments):
        self.strike()
        result = real(*arguments)
        self.strike()
        return result

    def run(self, strike):
        self.strike = strike
        try:
            self._world.stack.invoke("PayoutFunction", {})
        except (Killed, Unavailable):
            return True
        finally:
            self.strike = lambda: None
        return False

    def kill_at(self, step):
        steps = itertools.count()

        def strike():
            if next(steps) == step:
                raise Killed

        return self.run(strike)


@pytest.mark.parametrize("phase", ["sending", "raising", "settling"])
def test_killed_at_each_step_it_is_paid_exactly_once(world, owner, monkeypatch, phase):
    faults = Faults(world, monkeypatch)
    world.rpc("evm_setAutomine", False)
    for step in itertools.count():
        ask(owner)
        if phase != "sending":
            world.run("Payout")
            world.advance(3 * MINUTE) if phase == "raising" else world.mine(FINAL_AFTER + 1)
        was_killed = faults.kill_at(step)
        world.pay_out()
        assert world.practice.micros_of(owner.address) == (step + 1) * 9_950_000
        if not was_killed:
            break
    assert step > 15
    assert outcome(world, owner)[:2] == (["paid"] * (step + 1), 1000 - 10 * (step + 1))


@pytest.mark.parametrize("it_arrived", [True, False])
def test_a_timeout_means_unknown_never_failed(world, owner, it_arrived):
    def time_out(method, params, honest):
        if method == "eth_sendRawTransaction":
            if it_arrived:
                honest(method, params)
            raise TimeoutError

    ask(owner)
    world.node.meddle = time_out
    for _ in range(3):
        world.run("Payout")
        world.advance(20 * MINUTE)
    assert (statuses(owner), owner.money()[0]) == (["sent"], 990)
    world.node.meddle = None
    assert outcome(world, owner) == (["paid"], 990, 9.95)


def test_a_dropped_transaction_leaves_no_gap(world, owner):
    world.rpc("evm_setAutomine", False)
    ask(owner)
    world.run("Payout")
    world.rpc("anvil_dropTransaction", sent_hash(owner))
    ask(owner, 20)
    world.mine()
    assert outcome(world, owner) == (["paid", "paid"], 970, 29.9)


def test_a_stuck_transaction_gets_a_higher_fee_on_the_same_nonce(world, owner):
    world.rpc("evm_setAutomine", False)
    ask(owner)
    world.run("Payout")
    first = world.practice.web3.eth.get_transaction(sent_hash(owner))
    world.rpc("anvil_setNextBlockBaseFeePerGas", hex(3 * first["maxFeePerGas"]))
    world.mine(1)
    world.advance(2 * MINUTE)
    world.run("Payout")
    second = world.practice.web3.eth.get_transaction(sent_hash(owner))
    assert (second["nonce"], second["maxFeePerGas"] > 3 * first["maxFeePerGas"]) == (first["nonce"], True)
    world.mine(30)
    assert outcome(world, owner) == (["paid"], 990, 9.95)


def test_a_payout_that_was_changed_in_the_table_is_not_signed_again(world, owner):
    world.rpc("evm_setAutomine", False)
    ask(owner)
    world.run("Payout")
    first, payout = sent_hash(owner), damage.find(world, "payout", owner.agent_id)
    world.stack.store.commit([damage.rewritten(payout, owner.address, new_address())])
    world.advance(2 * MINUTE)
    world.run("Payout")
    assert sent_hash(owner) == first
    assert "is not what was signed" in world.staff.get("/staff/treasury")["payouts_stopped"]
    world.stack.store.commit([Put(payout, None)])
    world.mine(30)


def test_what_is_signed_and_not_mined_counts_against_the_next_days_ceiling(world):
    owner = world.payee(20_000)
    world.rpc("evm_setAutomine", False)
    for _ in range(2):
        owner.post("/agents/payout", amount_usd=7000)
        world.run("Payout")
        world.advance(DAY)
    assert sorted(each["status"] for each in world.staff.every("/staff/payouts")) == ["queued", "sent"]
    world.run("Payout")
    world.rpc("evm_setAutomine", True)
    world.pay_out(), world.pay_out()
    assert world.usd_at(owner.address) == 6_999.95
    world.advance(DAY)
    world.pay_out()
    assert world.usd_at(owner.address) == 13_999.9


def test_a_signed_transfer_that_the_table_disowns_is_reported_and_stays_counted(world, owner):
    sender = damage.find(world, "treasury_sender")
    world.stack.store.commit([damage.rewritten(sender, '"next_nonce":0', '"next_nonce":1000')])
    ask(owner)
    world.run("Payout")
    world.stack.store.commit([Put(sender, None)])
    world.advance(DAY)
    world.run("Payout"), world.run("Payout")
    assert world.alarms() == ["A signed transfer belongs to no payout"]
    assert world.staff.get("/staff/treasury")["signed_today_usd"] == 9.95


def test_a_clock_that_was_far_ahead_holds_the_count_for_one_day_only(world):
    owner = world.payee(20_000)
    ask(owner, 7000), ask(owner, 7000)
    world.advance(300 * DAY)
    world.pay_out()
    world.advance(-300 * DAY)
    world.pay_out()
    assert statuses(owner) == ["paid", "queued"]
    world.advance(DAY)
    world.pay_out()
    assert statuses(owner) == ["paid", "paid"]


def test_the_first_transaction_may_be_mined_after_all(world, owner):
    world.rpc("evm_setAutomine", False)
    ask(owner)
    world.run("Payout")
    first = sent_hash(owner)
    world.node.meddle = lambda method, *_: (
        refused_by_node("underpriced") if method == "eth_sendRawTransaction" else None
    )
    for _ in range(20):
        world.advance(2 * MINUTE)
        world.run("Payout")
    world.node.meddle = None
    assert (sent_hash(owner) != first, world.alarms()) == (True, ["A payout is stuck"])
    world.mine(FINAL_AFTER + 1)
    assert (outcome(world, owner), sent_hash(owner)) == ((["paid"], 990, 9.95), first)


def test_a_payout_that_a_reorg_undoes_is_sent_again(world, owner):
    ask(owner)
    world.run("Payout")
    world.mine(FINAL_AFTER - 2)
    world.run("Payout")
    assert (statuses(owner), world.usd_at(owner.address)) == (["sent"], 9.95)
    world.rpc("anvil_reorg", FINAL_AFTER - 1, [])
    assert world.usd_at(owner.address) == 0
    assert outcome(world, owner) == (["paid"], 990, 9.95)


def test_a_blacklisted_payee_gets_the_whole_amount_back(world, owner):
    world.practice.issue("blacklist(address,bool)", owner.address, True)
    ask(owner)
    assert outcome(world, owner) == (["returned"], 1000, 0)
    assert "USDC refused" in owner.mail[-1].get_content()


def test_a_payee_blacklisted_after_signing_gets_it_back_only_when_the_revert_is_final(world, owner):
    ask(owner)
    world.node.meddle = lambda method, *_: refused_by_node("busy") if method == "eth_sendRawTransaction" else None
    world.run("Payout")
    world.node.meddle = None
    world.practice.issue("blacklist(address,bool)", owner.address, True)
    world.run("Payout")
    world.mine(FINAL_AFTER - 2)
    world.run("Payout")
    assert (statuses(owner), world.practice.chain.receipt(sent_hash(owner)).succeeded) == (["sent"], False)
    assert outcome(world, owner) == (["returned"], 1000, 0)


def test_a_node_that_fails_is_not_taken_for_a_transfer_that_reverts(world, owner):
    def flaky(method, params, _):
        is_trial = method == "eth_call" and "from" in params[0]
        return {**refused_by_node("rate limit"), "data": None} if is_trial else None

    ask(owner)
    world.node.meddle = flaky
    with pytest.raises(Unavailable):
        world.run("Payout")
    world.node.meddle = None
    assert outcome(world, owner) == (["paid"], 990, 9.95)


@pytest.mark.parametrize("signed_first", [False, True])
def test_with_an_empty_gas_tank_it_waits_and_staff_are_told(world, owner, signed_first):
    ask(owner)
    if signed_first:
        world.rpc("evm_setAutomine", False)
        world.run("Payout")
        world.rpc("anvil_dropTransaction", sent_hash(owner))
    world.rpc("anvil_setBalance", world.treasury, "0x0")
    ask(owner, 20)
    for _ in range(3):
        world.advance(2 * MINUTE)
        world.pay_out()
    assert (world.usd_at(owner.address), world.alarms()) == (0, ["Payouts wait for gas"])
    world.rpc("anvil_setBalance", world.treasury, hex(10**18))
    assert outcome(world, owner) == (["paid", "paid"], 970, 29.9)


def test_a_nonce_that_something_else_used_waits_for_staff(world, owner):
    payout_id = ask(owner)
    world.node.meddle = lambda method, *_: refused_by_node("busy") if method == "eth_sendRawTransaction" else None
    world.run("Payout")
    world.node.meddle = None
    world.thief().pay(new_address(), 0)
    world.pay_out()
    world.advance(10 * MINUTE)
    world.run("Payout")
    assert (statuses(owner), world.alarms()) == (["unknown"], ["Payouts have stopped"])
    world.staff.post(f"/staff/payouts/{payout_id}/return", note="No explorer has it.")
    world.staff.post("/staff/treasury/resume", note="That was me.")
    assert outcome(world, owner) == (["returned"], 1000, 0)


def test_a_node_that_has_lost_the_receipt_never_causes_a_refund(world, owner):
    ask(owner), ask(owner)
    world.node.meddle = lambda method, params, honest: (
        {**honest(method, params), "result": None} if method == "eth_getTransactionReceipt" else None
    )
    world.pay_out()
    assert (statuses(owner), world.alarms()) == (["sent"] * 2, [])
    world.advance(10 * MINUTE)
    world.run("Payout")
    assert (statuses(owner), owner.money()[0], len(world.alarms())) == (["unknown"] * 2, 980, 2)
    assert [len(each["signed_tx_hashes"]) for each in world.staff.every("/staff/payouts")] == [1, 1]
    world.node.meddle = None
    world.staff.post("/staff/treasury/resume", note="Changed the node.")
    assert outcome(world, owner) == (["paid"] * 2, 980, 19.9)


@pytest.mark.parametrize("anvil_world", ["sqlite", "ministack"], indirect=True)
def test_requests_and_workers_at_once_overdraw_nothing_and_share_no_nonce(anvil_world, owner):
    world = anvil_world
    with world.background_paused():
        replies = at_once([partial(owner.send, "POST", "/agents/payout", amount_usd=150)] * 10)
        for _ in range(2):
            at_once([partial(world.stack.invoke, "PayoutFunction", {})] * 4)
            world.mine()
    assert sorted(each.status_code for each in replies) == [200] * 6 + [402] * 4
    assert (outcome(world, owner), world.alarms()) == ((["paid"] * 6, 100, 899.7), [])


@pytest.mark.parametrize("seed", range(6))
def test_through_random_faults_each_payee_has_exactly_what_left_their_balance(world, monkeypatch, seed):
    dice, owners = random.Random(seed), [world.payee(100) for _ in range(3)]
    faults, listed = Faults(world, monkeypatch), dict.fromkeys((each.address for each in owners), False)
    world.rpc("evm_setAutomine", False)
    blocks_of_our_own = 0

    def strike():
        if dice.random() < 0.02:
            raise dice.choice([Killed, Unavailable])

    for _ in range(80):
        owner, roll = dice.choice(owners), dice.random()
        if roll < 0.25:
            owner.send("POST", "/agents/payout", amount_usd=dice.randint(1, 25))
        elif roll < 0.6:
            faults.run(strike)
        elif roll < 0.75:
            world.mine(blocks := dice.randint(1, 3))
            blocks_of_our_own += blocks
        elif roll < 0.82:
            world.rpc("anvil_dropAllTransactions")
        elif roll < 0.88 and blocks_of_our_own >= 2:
            world.rpc("anvil_reorg", 2, [])
        elif roll < 0.93:
            listed[owner.address], blocks_of_our_own = not listed[owner.address], 0
            world.rpc("evm_setAutomine", True)
            world.practice.issue("blacklist(address,bool)", owner.address, listed[owner.address])
            world.rpc("evm_setAutomine", False)
        else:
            world.advance(3 * MINUTE)
    for _ in range(2):
        world.pay_out()

    for owner in owners:
        payouts = owner.every("/agents/payouts")
        paid = [each["amount_usd"] for each in payouts if each["status"] == "paid"]
        assert {each["status"] for each in payouts} <= {"paid", "returned"}
        assert world.practice.micros_of(owner.address) == sum(paid) * USD - 50_000 * len(paid)
        assert owner.money()[0] == 100 - sum(paid)
    assert (world.surplus_micros(), "Payouts have stopped" in world.alarms()) == (0, False)


@pytest.mark.parametrize(("data", "status"), [("revert: blacklisted", "returned"), ("0x", "queued")])
def test_a_payout_that_the_node_chokes_on_holds_up_no_other(world, owner, data, status):
    def choke(method, params, _):
        error = {"code": -32015, "message": "VM execution error.", "data": data}
        is_theirs = method == "eth_call" and owner.address[2:].lower() in params[0]["data"]
        return {"jsonrpc": "2.0", "id": 1, "error": error} if is_theirs else None

    later = world.payee()
    ask(owner), ask(later)
    world.node.meddle = choke
    with suppress(Unavailable):
        world.run("Payout")
    assert (statuses(owner), world.usd_at(later.address)) == ([status], 9.95)
