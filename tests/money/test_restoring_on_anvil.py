"""The books go back and the chain does not. Once staff have booked what was sent, nobody has been paid twice."""

import random
import sqlite3
from contextlib import closing

import pytest

from errandry_local.backup_command import run_backup
from errandry_local.data_folder import DataFolder
from errandry_local.money import ChainBacking
from tests.support.chains import FINAL_AFTER, USD, ChainWorld, new_address, statuses
from tests.support.forms import Visitor
from tests.support.world import MINUTE, at_once, open_world, refusal

pytestmark = pytest.mark.anvil


@pytest.fixture
def world(anvil_world):
    return anvil_world


@pytest.fixture
def back_up(tmp_path):
    """Copies the records, and gives the way to put them back."""

    def copy():
        saved = sqlite3.connect(":memory:")
        with closing(sqlite3.connect(DataFolder(tmp_path / "data").database)) as live:
            live.backup(saved)

        def restore():
            with closing(saved), closing(sqlite3.connect(DataFolder(tmp_path / "data").database)) as live:
                saved.backup(live)

        return restore

    return copy


def paid(world, owner, usd=None):
    if usd:
        owner.post("/agents/payout", amount_usd=usd)
    world.pay_out()
    return owner.get("/agents/payouts")["data"][0]["tx_hash"]


def book(world, tx_hash, **more):
    return world.staff.send("POST", "/staff/payouts/book", tx_hash=tx_hash, note="Restored.", **more)


def resumed(world):
    """Also proves that the books and the chain agree, and that the way is clear."""
    world.run("Payout")
    world.staff.post("/staff/treasury/resume", note="Booked.")
    later = world.payee(2)
    paid(world, later, 2)
    return (statuses(later), world.surplus_micros()) == (["paid"], 0)


def test_a_payout_that_the_books_never_saw_comes_out_of_the_balance(world, back_up):
    owner = world.payee(100)
    restore = back_up()
    tx_hash = paid(world, owner, 10)
    restore()
    world.run("Payout")
    assert (owner.money()[0], "$9.95 less" in world.staff.get("/staff/treasury")["payouts_stopped"]) == (100, True)
    assert book(world, tx_hash).json()["amount_usd"] == 9.95
    assert refusal(book(world, tx_hash)) == (409, "already_booked")
    assert (resumed(world), owner.money()[0], world.usd_at(owner.address)) == (True, 90.05, 9.95)
    assert [(each["status"], each["tx_hash"]) for each in owner.every("/agents/payouts")] == [("paid", tx_hash)]


def test_a_payout_that_was_queued_is_not_sent_again(world, back_up):
    owner = world.payee(100)
    payout_id = owner.post("/agents/payout", amount_usd=10)["payout_id"]
    restore = back_up()
    tx_hash = paid(world, owner)
    restore()
    world.pay_out()
    assert book(world, tx_hash).json()["payout_id"] == payout_id
    assert (resumed(world), statuses(owner), owner.money()[0], world.usd_at(owner.address)) == (
        True,
        ["paid"],
        90,
        9.95,
    )


def test_a_payout_that_was_mined_under_a_later_fee_is_paid_not_returned(world, back_up):
    owner = world.payee(100)
    owner.post("/agents/payout", amount_usd=10)
    world.rpc("evm_setAutomine", False)
    world.run("Payout")
    restore = back_up()
    world.advance(2 * MINUTE)
    tx_hash = paid(world, owner)
    world.rpc("evm_setAutomine", True)
    restore()
    world.run("Payout")
    assert refusal(book(world, tx_hash)) == (409, "payout_in_flight")
    world.advance(10 * MINUTE)
    world.run("Payout")
    assert (statuses(owner), book(world, tx_hash).status_code) == (["unknown"], 200)
    assert (resumed(world), statuses(owner), owner.money()[0]) == (True, ["paid"], 90)


def test_what_the_balance_lacks_can_be_booked_later_and_no_more(world, back_up):
    agent, operator, address = world.agent(), world.operator(), new_address()
    first, second = agent.task(reward_usd=30), agent.task(reward_usd=25)
    operator.do(first), operator.do(second), agent.post(f"/tasks/{first}/release")
    operator.must("PUT", "/operator/wallet", address=address)
    restore = back_up()
    agent.post(f"/tasks/{second}/release"), operator.post("/operator/payout", amount_usd=50)
    world.pay_out()
    tx_hash = operator.get("/operator/payouts")["data"][0]["tx_hash"]
    restore()
    part = book(world, tx_hash).json()
    assert (part["amount_usd"], "$19.95" in part["next"]) == (30, True)
    assert refusal(book(world, tx_hash)) == (402, "insufficient_balance")
    agent.post(f"/tasks/{second}/release")
    assert (book(world, tx_hash).json()["amount_usd"], book(world, tx_hash).status_code) == (19.95, 409)
    assert (resumed(world), operator.post("/operator/payout", dry_run=True)["amount_usd"]) == (True, 5.05)


def test_a_new_request_for_the_same_money_must_be_returned_first(world, back_up):
    owner = world.payee(100)
    restore = back_up()
    tx_hash = paid(world, owner, 60)
    restore()
    again = owner.post("/agents/payout")["payout_id"]
    assert (refusal(book(world, tx_hash)), again in book(world, tx_hash).text) == ((409, "payout_queued"), True)
    world.staff.post(f"/staff/payouts/{again}/return", note="Paid before the restore.")
    assert (book(world, tx_hash).status_code, resumed(world), owner.money()[0]) == (200, True, 40.05)


def test_an_address_that_was_set_since_takes_the_word_of_staff(world, back_up):
    owner = world.agent(funds=100).owner
    restore = back_up()
    owner.must("PUT", "/agents/payout-address", address=new_address())
    tx_hash = paid(world, owner, 100)
    restore()
    for more in ({"address_was_lost": True}, {"payee_id": owner.agent_id}, {"payee_id": "x", "address_was_lost": True}):
        assert refusal(book(world, tx_hash, **more)) == (409, "no_such_payee")
    assert book(world, tx_hash, payee_id=owner.agent_id, address_was_lost=True).status_code == 200
    assert (resumed(world), owner.money()[0]) == (True, 0.05)


def test_the_rest_of_a_transfer_is_never_taken_from_someone_else(world):
    holder, payee = world.payee(100), world.agent(funds=30).owner
    tx_hash = world.thief().pay(holder.address, 50 * USD)
    world.mine(FINAL_AFTER + 1)
    assert book(world, tx_hash, payee_id=payee.agent_id, address_was_lost=True).json()["amount_usd"] == 30
    assert refusal(book(world, tx_hash)) == (402, "insufficient_balance")
    assert refusal(book(world, tx_hash, payee_id=holder.agent_id)) == (409, "another_payee")
    world.fund(payee, 25)
    assert (book(world, tx_hash).status_code, payee.money()[0], holder.money()[0]) == (200, 5, 100)


def test_a_queued_payout_of_someone_with_the_same_address_is_not_taken_for_it(world, back_up):
    owner, twin = world.payee(100), world.agent(funds=100).owner
    twin.must("PUT", "/agents/payout-address", address=owner.address)
    restore = back_up()
    tx_hash = paid(world, twin, 10)
    restore()
    owner.post("/agents/payout", amount_usd=10)
    assert refusal(book(world, tx_hash)) == (400, "several_payees")
    assert book(world, tx_hash, payee_id=twin.agent_id).status_code == 200
    assert (resumed(world), owner.money()[0], twin.money()[0], world.usd_at(owner.address)) == (True, 90, 90.05, 19.9)


def test_an_equal_payout_that_is_not_mined_does_not_hold_up_the_booking(world):
    owner = world.payee(100)
    tx_hash = world.thief().pay(owner.address, 9_950_000)
    world.practice.issue("mint(address,uint256)", world.treasury, 9_950_000)
    world.mine(FINAL_AFTER + 1), world.run("Payout"), world.staff.post("/staff/treasury/resume", note="That was me.")
    world.rpc("evm_setAutomine", False)
    owner.post("/agents/payout", amount_usd=10), world.run("Payout")
    assert (book(world, tx_hash).status_code, statuses(owner), owner.money()[0]) == (200, ["sent", "paid"], 80.05)


def test_a_backup_starts_with_payouts_stopped(world, tmp_path):
    owner = world.payee(100)
    owner.post("/agents/payout", amount_usd=10)
    assert run_backup(tmp_path / "data", tmp_path / "copy") == 0
    with open_world(tmp_path / "copy", kind=ChainWorld, chain=ChainBacking(world.practice.chain, 1)) as copy:
        copy.run("Payout")
        assert "come from a backup" in copy.staff.get("/staff/treasury")["payouts_stopped"]
    assert (world.usd_at(owner.address), bool(paid(world, owner)), statuses(owner)) == (0, True, ["paid"])


def test_staff_book_their_own_fees_from_the_page(world, back_up):
    world.earner(50)
    world.staff.must("PUT", "/staff/treasury/payout-address", address=new_address())
    restore = back_up()
    world.staff.post("/staff/treasury/payout", amount_usd=3)
    world.pay_out()
    tx_hash = world.staff.get("/staff/treasury/payouts")["data"][0]["tx_hash"]
    restore()
    visitor = Visitor(world, world.staff.token)
    visitor.open("/staff/treasury")
    assert "is not a transaction hash" in visitor.press("book", tx_hash="0x1", note="Restored.").text
    assert "Booked $3.00 to errandry" in visitor.press("book", tx_hash=f" {tx_hash} ", note="Restored.").text
    assert (resumed(world), world.staff.get("/staff/treasury")["fees_withdrawable_usd"]) == (True, 2.05)


@pytest.mark.parametrize("anvil_world", ["sqlite", "ministack"], indirect=True)
def test_only_the_payee_with_that_address_is_charged_and_only_once(anvil_world):
    world = anvil_world
    owner, twin, other = world.payee(100), world.agent(funds=100).owner, world.payee(100)
    twin.must("PUT", "/agents/payout-address", address=owner.address)
    tx_hash = world.thief().pay(owner.address, 7 * USD)
    assert refusal(book(world, tx_hash)) == (409, "not_final")
    world.mine(FINAL_AFTER + 1)
    assert refusal(book(world, tx_hash)) == (400, "several_payees")
    assert refusal(book(world, tx_hash, payee_id=other.agent_id)) == (409, "no_such_payee")
    assert owner.send("POST", "/staff/payouts/book", tx_hash=tx_hash, note="Mine.").status_code == 403
    with world.background_paused():
        replies = at_once(lambda each=each: book(world, tx_hash, payee_id=each.agent_id) for each in [owner, twin] * 3)
    assert sorted(each.status_code for each in replies) == [200] + [409] * 5
    assert (owner.money()[0] + twin.money()[0], other.money()[0], resumed(world)) == (193, 100, True)


def test_nothing_else_can_be_booked(world):
    owner = world.payee(100)
    settled = paid(world, owner, 10)
    deposit, nothing = world.practice.wallet(USD).pay(world.treasury, USD), world.thief().pay(owner.address, 0)
    stolen = world.thief().pay(new_address(), USD)
    world.mine(FINAL_AFTER + 1)
    codes = [refusal(book(world, each))[1] for each in (settled, deposit, nothing, stolen, "0x" + "1" * 64)]
    assert (codes, owner.money()[0]) == (
        ["already_booked", "not_a_payout", "not_a_payout", "no_such_payee", "not_final"],
        90,
    )


@pytest.mark.parametrize("seed", range(6))
def test_from_any_moment_each_payee_ends_with_what_they_had(world, back_up, seed):
    dice, owners = random.Random(seed), [world.payee(100) for _ in range(2)]
    moment = dice.randrange(2, 12)
    world.rpc("evm_setAutomine", False)
    for step in range(16):
        if step == moment:
            restore = back_up()
        dice.choice(owners).post("/agents/payout", amount_usd=dice.choice([2, 3]))
        if dice.random() < 0.6:
            world.advance(2 * MINUTE), world.run("Payout")
        if dice.random() < 0.3:
            world.mine(dice.randint(1, 5))
    world.rpc("evm_setAutomine", True)
    world.pay_out()
    hashes = [each["tx_hash"] for owner in owners for each in owner.every("/agents/payouts")]
    restore()
    world.run("Payout"), world.advance(10 * MINUTE), world.run("Payout")
    dice.shuffle(hashes)
    assert {book(world, each).json().get("code") for each in hashes} <= {None, "already_booked"}
    assert (world.staff.every("/staff/payouts"), resumed(world)) == ([], True)
    for owner in owners:
        gas_fees = sum(each["gas_fee_usd"] for each in owner.every("/agents/payouts"))
        assert owner.money()[0] + world.usd_at(owner.address) + gas_fees == pytest.approx(100)
