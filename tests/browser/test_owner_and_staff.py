"""The owner's and staff's main paths."""

import json

import pytest

from errandry_local.demo import drawn_shopfront
from tests.support.chains import USD, new_address
from tests.support.processes import eventually
from tests.support.world import SHOP, STAFF, Agent

pytestmark = pytest.mark.browser
LAPTOP = {"viewport": {"width": 1100, "height": 760}, "device_scale_factor": 1, "is_mobile": False}
MARKUP = "<img src=x onerror=alert(1)>\"'></textarea><script>alert(2)</script>{{7*7}}"


def test_an_owner_sets_up_funds_delegates_and_reviews(world, person):
    root, owner, wallet = world.register(name="Research agent"), person(), world.practice.wallet(120 * USD)
    owner.open(world.link(root.email))
    owner.looks("confirm-owner", root.confirm_code)
    owner.fill("Spending cap", "80"), owner.press("Confirm")
    owner.looks("owner-empty-home", "has not posted a task")
    for tab, words in {"Tasks": "No tasks", "Audit": "Nothing yet", "Funds": "Show that a wallet"}.items():
        owner.press(tab)
        owner.looks(f"owner-empty-{tab}", words)
    owner.page.expose_function("walletSigns", lambda text: wallet.sign(bytes.fromhex(text[2:]).decode()))
    owner.page.add_init_script(
        "window.ethereum = {request: async (call) => call.params && walletSigns(call.params[0])}"
    )
    owner.fill("wallet's address", wallet.address), owner.press("Continue")
    owner.fill("Signature", "0x00"), owner.press("Bind the wallet")
    owner.looks("owner-challenge", "is not that wallet's signature")
    owner.press("Sign with this browser's wallet")
    owner.looks("owner-funds", "That wallet is yours now")
    wallet.pay(owner.page.locator("#treasury").inner_text(), 120 * USD)
    eventually(lambda: root.money() == (120, 0))

    owner.press("Keys"), owner.press("Make a key")
    owner.fill("Name", "Shop checker"), owner.fill("Ask me above", "12")
    owner.looks("owner-make-key", "It may")
    owner.press("Make the key")
    owner.looks("owner-new-key", "shown once")
    owner.press("Copy the config")
    owner.sees("Copied")
    entry = json.loads(owner.page.evaluate("navigator.clipboard.readText()"))["mcpServers"]["errandry"]
    agent, operator = Agent(world, entry["env"]["ERRANDRY_API_KEY"]), world.operator()
    questions = [{"key": "open", "label": "Is it open?", "type": "boolean"}]
    big = agent.task(title="Is the corner shop open?", reward_usd=15, questions=questions)
    haggled, unwanted = agent.task(title="Count the bikes at the station"), agent.task(title="Photograph the billboard")
    operator.act(haggled, "accept", estimate_usd=9, estimate_note="I pass there daily.")
    owner.press("Home")
    owner.looks("owner-home", "Waiting for your approval")
    owner.follow("corner shop")
    owner.looks("owner-approval", "Approve $16.50?")
    owner.press("Approve")
    owner.sees("Timeline")

    operator.do(big, drawn_shopfront(), answers={"open": True}, note="The lights are on and the door is open.")
    eventually(lambda: agent.status(big) == "MANUAL_REVIEW")
    owner.page.reload()
    owner.looks("owner-review", "Your decision")
    eventually(lambda: owner.page.get_by_alt_text("Photo 1").evaluate("it => it.naturalWidth") == 1200)
    owner.press("Reject the proof"), owner.fill("What is missing", "The door."), owner.press("Reject")
    owner.sees("The operator has your reason")
    operator.prove(big, drawn_shopfront(), answers={"open": True})
    eventually(lambda: agent.status(big) == "MANUAL_REVIEW")
    owner.page.reload()
    owner.press("Pay $15.00")
    owner.looks("owner-paid", "Paid to the operator")
    with owner.page.expect_download() as saved:
        owner.follow("Download the signed receipt")
    assert json.loads(saved.value.path().read_text())["receipt"]["settled_by"] == "owner"
    owner.open(f"/owner/tasks/{haggled}")
    owner.looks("owner-estimate", "An estimate of $9.00")
    owner.press("Hire")
    owner.sees("The operator is hired")
    owner.open(f"/owner/tasks/{unwanted}")
    owner.press("Cancel this task"), owner.press("Cancel it"), owner.sees("It is cancelled")
    owner.press("Tasks")
    owner.looks("owner-tasks", "Cancelled")

    owner.press("Keys"), owner.press("Change its limits"), owner.fill("Cap", "30"), owner.press("Save the limits")
    owner.looks("owner-keys", "$26.40 of $30.00")
    assert agent.posting().status_code == 403
    owner.press("Revoke"), owner.press("Revoke it"), owner.sees("That key is revoked")
    assert agent.posting().status_code == 401
    owner.press("Audit")
    owner.looks("owner-audit", "cap_exceeded")
    owner.open("/withdraw")
    owner.looks("owner-withdraw", "Take out unspent")
    owner.open("/owner/tasks/task_none")
    owner.looks("not-found", "There is no such task")


def test_staff_work_through_their_queues_and_the_treasury(world, person):
    staff = person(**LAPTOP)
    staff.open("/staff")
    staff.fill("Email", STAFF), staff.press("Mail me a link"), staff.sees("Check your mail")
    staff.open(world.link(STAFF)), staff.press("Sign in")
    staff.looks("staff-empty-queues", "Nothing waits")
    staff.press("Treasury")
    staff.looks("staff-empty-treasury", "None is unfinished")

    agent, operator = world.agent(), world.operator()
    world.operator(approved=False, skills=["Photography"], location={**SHOP, "city": "New York"})
    held = agent.task(title="Pass the human check", digital_category="CAPTCHA_SOLVING", target_domain="example.com")
    reported, flagged = agent.task(title="Wait in a queue"), agent.task(title="Photograph the bakery", reward_usd=20)
    operator.act(reported, "report", reason="The address is a private home.")
    operator.do(flagged, drawn_shopfront(), location={"lat": 40.9, "lng": -73.9})
    world.practice.wallet(25 * USD).pay(world.treasury, 25 * USD)
    eventually(lambda: world.staff.every("/staff/deposits") and agent.status(flagged) == "MANUAL_REVIEW")
    staff.press("Queues")
    staff.looks("staff-queues", "$25.00")
    staff.press("Credit it to an account")
    staff.fill("account's id", agent.agent_id), staff.fill("How they proved", "A statement."), staff.press("Credit it")
    staff.sees("The deposit is credited")
    staff.follow("New York")
    staff.looks("staff-applicant", "What you checked")
    staff.fill("What you checked", "A call."), staff.press("Approve"), staff.sees("They can take tasks now")
    staff.press("Queues"), staff.follow("human check")
    staff.looks("staff-held", "Screening saw")
    staff.press("Allow it"), staff.sees("Cleared")
    (
        staff.press("Queues"),
        staff.follow("Wait in a queue"),
        staff.press("Take it down"),
        staff.fill("Why", "A private home."),
    )
    staff.page.get_by_role("button", name="Take it down").click()
    staff.sees("It is taken down")
    staff.press("Queues"), staff.follow("bakery"), staff.press("Decide it yourself"), staff.fill("Why", "Far off.")
    staff.press("Make it a dispute")
    staff.looks("staff-dispute", "operator's share")
    (
        staff.fill("operator's share", "50"),
        staff.fill("Ruling", "Half."),
        staff.press("Settle it"),
        staff.sees("is settled"),
    )
    assert ([agent.status(each) for each in (held, reported, flagged)], operator.earned()) == (
        ["PENDING", "CANCELLED", "COMPLETED"],
        10,
    )

    staff.press("People"), staff.fill("An email address", agent.email), staff.press("Find")
    staff.looks("staff-people", "Their account")
    (
        staff.follow("Their account"),
        staff.fill("One on each line", "example.com\nexample.org"),
        staff.press("Save the domains"),
    )
    staff.press("Suspend the account"), staff.fill("Why", "Reports."), staff.press("Suspend")
    staff.looks("staff-account", "Suspended:")
    assert (agent.posting().status_code, world.staff.get(f"/staff/accounts/{agent.agent_id}")["allowed_domains"]) == (
        403,
        ["example.com", "example.org"],
    )

    staff.press("Treasury"), staff.press("Stop all payouts"), staff.fill("Why", "A drill."), staff.press("Stop them")
    staff.fill("wallet's address", address := new_address()), staff.press("Save the address")
    staff.press("Continue"), staff.press("Send it")
    staff.looks("staff-treasury", "Payouts are stopped.")
    staff.press("Resume payouts"), staff.fill("What you found", "Nothing."), staff.press("Resume")
    eventually(lambda: world.usd_at(address) == 1)
    staff.press("Audit")
    staff.looks("staff-audit", "Suspend account")

    staff.press("Treasury"), staff.press("Book a transfer that the books lack")
    staff.fill("Transaction", world.thief().pay(world.payee(5).address, USD // 2))
    staff.page.locator("details[open] textarea").fill("Restored.")
    staff.looks("staff-book", "as after a restore")
    staff.press("Book it"), staff.sees("Booked $0.50")
    staff.press("People"), staff.press("Sign out everywhere")
    staff.looks("staff-sign-out", "lost phone")
    staff.press("End all my sessions")
    eventually(lambda: world.staff.send("GET", "/staff/payouts").status_code == 401)


def test_markup_in_any_users_text_stays_text_on_every_page(world, person):
    root = world.register(name=MARKUP)
    visitor = person()
    visitor.open(world.link(root.email))
    visitor.sees(MARKUP)
    root.owner = Agent(world, world.confirm(root.email))
    world.fund(root, 100)
    agent = Agent(
        world,
        root.post("/delegations", name=MARKUP, scopes=["task:post"], spend_cap_usd=99, approval_above_usd=12)["token"],
    )
    operator = world.operator(skills=[MARKUP], bio=MARKUP, location={**SHOP, "city": MARKUP})
    operator.must(
        "PUT", "/operator/profile", name=MARKUP, skills=[MARKUP], bio=MARKUP, location={**SHOP, "city": MARKUP}
    )
    questions = [{"key": "a", "label": MARKUP, "type": "choice", "options": [MARKUP]}, {"key": "b", "label": MARKUP}]
    texts = dict.fromkeys(("title", "description", "private_instructions"), MARKUP)
    terms = {**texts, "proof_requirements": [MARKUP], "questions": questions, "location": {**SHOP, "address": MARKUP}}
    task_id, held = agent.task(**terms), agent.posting(**terms, reward_usd=20).json()
    operator.do(task_id, note=MARKUP, answers={"a": MARKUP, "b": MARKUP})
    eventually(lambda: root.status(task_id) == "MANUAL_REVIEW")
    root.post(f"/tasks/{task_id}/messages", text=MARKUP), operator.act(task_id, "messages", text=MARKUP)
    root.post(f"/tasks/{task_id}/reject", reason=MARKUP), operator.act(task_id, "report", reason=MARKUP)
    paths = {
        operator.token: ["/operator/mine", f"/operator/tasks/{task_id}", "/operator/profile"],
        root.owner.token: [
            "/owner",
            "/owner/tasks",
            f"/owner/tasks/{task_id}",
            "/owner/keys",
            "/owner/audit",
            held["approval_url"],
        ],
        world.staff.token: [
            "/staff",
            f"/staff/tasks/{task_id}",
            f"/staff/people/accounts/{root.agent_id}",
            f"/staff/people/operators/{operator.operator_id}",
        ],
    }
    for session, listed in paths.items():
        reader = person(session)
        for number, path in enumerate(listed):
            reader.open(path)
            reader.looks(f"markup-{listed[0].split('/')[1]}-{number}", MARKUP)
            assert reader.page.locator("main script, img[src=x]").count() == 0


@pytest.mark.parametrize("world", [False], indirect=True)
def test_on_play_money_the_pages_say_so(world, person):
    root, owner = world.register(), person()
    owner.open(world.link(root.email))
    owner.looks("play-confirm", "Add play money")
    owner.press("Confirm"), owner.press("Add funds"), owner.press("Add it")
    owner.looks("play-funds", "$200.00")
    staff = person(world.staff.token)
    staff.open("/staff/treasury")
    staff.looks("play-treasury", "no chain")
