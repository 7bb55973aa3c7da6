"""Real records in every state, so that generated requests get past 404 and into the rules."""

import itertools

from errandry.credentials import new_private_key, public_key_of
from tests.support.campaigns import campaign, shops, template, unlimited
from tests.support.meshes import save, start, workflow
from tests.support.world import STAFF, Caller

_ONLINE = {"digital_category": "FORM_FILLING", "reward_usd": 2}
_ADDRESS = {"address": f"0x{'1' * 40}"}
_ASKING = {"id": "ask", "approval": "Go on?"}
_ELSEWHERE = {"name": "other", "url": "https://example.com/mcp"}


class Scene:
    def __init__(self, world):
        self.world, self.staff = world, world.staff
        self.agent, self.operator = unlimited(world, world.agent(funds=9000, cap=9000)), world.operator()
        self.callers = {
            "anyone": Caller(world),
            "agent": self.agent,
            "owner": self.agent.owner,
            "operator": self.operator,
            "staff": self.staff,
        }
        self._terms, self._template = world.terms(reward_usd=1), template(world, reward_usd=1)
        self._makers = {
            "task_id": self._tasks,
            "delivery_id": self._deliveries,
            "campaign_id": lambda: [campaign(self.agent, reward_usd=1)],
            "approval_id": lambda: [self.agent.delegate(approval_above_usd=1).posting().json()["approval_id"]],
            "delegation_id": lambda: [self.agent.delegate().delegation_id],
            "token_id": lambda: [self.operator.post("/operator/tokens")["token_id"]],
            "agent_id": lambda: self._bystanders("accounts", lambda: world.agent(funds=0).agent_id),
            "operator_id": lambda: self._bystanders("operators", lambda: world.operator().operator_id),
            "payout_id": lambda: [world.payee().post("/agents/payout", amount_usd=1)["payout_id"]],
            "deposit_id": self._held_deposits,
            "run_id": self._runs,
            "session_id": self._sessions,
        }
        self.agent.owner.post("/mesh/packs", name="developer-tools")
        for name in ("changing", "waiting"):  # Their tool changes at each visit.
            self.agent.owner.post("/mesh/servers", **_ELSEWHERE | {"name": name})
        self.agent.owner.post("/mesh/servers/refresh", name="waiting")
        self._spare_sessions = [self.agent.post("/live/sessions", goal="Watch.", minutes=1440) for _ in range(6)]
        self._known = {}
        if world.practice:  # Now, before generated requests use up the ration of challenges.
            self._binding = self._signed_challenge()
            self._deposit = {"tx_hash": world.bound(self.agent, 1).pay(world.treasury, 1)}

    def real(self, name):
        """Each in turn of some ids that exist, or None for any other name."""
        if name in self._makers and name not in self._known:
            self._known[name] = itertools.cycle(self._makers[name]())
        return next(self._known[name]) if name in self._known else None

    def forget(self, names):
        """What a write may have used up is made afresh when it is next wanted."""
        for name in names:
            self._known.pop(name, None)

    def good_input(self, operation):
        """For operations where little that is generated is valid."""
        makers = {
            "post_task": lambda: self._terms,
            "post_campaign": lambda: {"template": self._template, "rows": shops(2)},
            "issue_delegation": lambda: {"name": "child", "scopes": ["task:read"], "spend_cap_usd": 1},
            "submit_proof": lambda: {"note": "Done."},
            "take_trip": lambda: {"task_ids": [self.real("task_id")]},
            "register_agent": self._newcomer,
            "register_operator": self._newcomer,
            "request_link": lambda: {"email": self.world.address("someone"), "role": "operator"},
            "confirm": lambda: {"token": self.world.token_in(self.world.link(self.world.register().email))},
            "find_people": lambda: {"email": self.agent.email},
            "request_wallet_challenge": lambda: _ADDRESS,
            "bind_wallet": lambda: self._binding,
            "fund_account": lambda: self._deposit,
            "set_operator_wallet": lambda: _ADDRESS,
            "set_payout_address": lambda: _ADDRESS,
            "set_fees_address": lambda: _ADDRESS,
            "book_transfer": self._unbooked,
            "request_payout": lambda: {"amount_usd": 1},
            "save_workflow": lambda: workflow(_ASKING, name="saved"),
            "save_agent": lambda: {**_ELSEWHERE, "description": "Helps."},
            "connect_server": lambda: _ELSEWHERE,
            "refresh_server": lambda: {"name": "changing"},
            "approve_server_tools": self._waiting_server,
            "install_pack": lambda: {"name": "developer-tools"},
            "remove_from_mesh": lambda: {"kind": "workflow", "name": save(self.agent, _ASKING)["name"]},
            "call_mesh_tool": lambda: {"name": save(self.agent, _ASKING)["tools"][0]},
            "answer_run": lambda: {"step": "ask", "approved": True},
            "override_live_session": lambda: {"action": "pause"},
            "propose_intent": lambda: {"tool": "get_balance"},
            "local_fund": lambda: {"agent_id": self.agent.agent_id, "amount_usd": 1},
        }
        return makers[operation]() if operation in makers else None

    def _unbooked(self):
        self.world.practice.give_gas(self.world.treasury)
        return {"tx_hash": self.world.thief().pay(self.world.payee().address, 1), "note": "Restored."}

    def sign_in_again(self, role):
        caller = self.callers[role]
        email = STAFF if role == "staff" else caller.email
        self.world.anyone.post("/auth/link", email=email, role=role)
        caller.token = self.world.confirm(email)

    def _tasks(self):
        agent, operator = self.agent, self.operator
        for held in agent.every("/tasks", status="ACCEPTED"):  # Or the operator would come to hold too many.
            operator.act(held["task_id"], "withdraw")
        task_ids = [agent.post("/tasks", **self.world.terms(**_ONLINE))["task_id"] for _ in range(7)]
        _, estimated, _, in_review, rejected, disputed, paid = task_ids
        operator.estimate(estimated, 2)
        for task_id in task_ids[2:]:
            operator.act(task_id, "accept")
        for task_id in (in_review, rejected, paid):
            operator.act(task_id, "proof", note="Done.")
        agent.post(f"/tasks/{rejected}/reject", reason="Not done."), agent.post(f"/tasks/{paid}/release")
        self.staff.post(f"/staff/tasks/{disputed}/escalate", reason="Reported.")
        held = agent.task(digital_category="CAPTCHA_SOLVING", target_domain="example.com", reward_usd=1)
        key = public_key_of(new_private_key())
        secret = agent.task(digital_category="API_KEY_PROCUREMENT", agent_public_key=key, sandbox=True)
        return [*task_ids, held, secret]

    def _deliveries(self):
        task_id = self.agent.task(callback_url="https://example.com/hook")
        self._known["task_id"] = itertools.repeat(task_id)
        return [each["delivery_id"] for each in self.agent.every(f"/tasks/{task_id}/webhooks")]

    def _bystanders(self, kind, make):
        in_good_standing, suspended = make(), make()
        self.staff.post(f"/staff/{kind}/{suspended}/suspend", reason="Reported.")
        return [in_good_standing, suspended]

    def _held_deposits(self):
        self.world.practice.wallet(5).pay(self.world.treasury, 5)
        self.world.run("Reconcile")
        return [each["deposit_id"] for each in self.staff.every("/staff/deposits")]

    def _runs(self):
        """One that asks, and one that has failed."""
        save(self.agent, _ASKING, name="asks")
        save(self.agent, {"id": "wait", "wait_for_task": "task_none"}, name="fails")
        return [start(self.agent, "asks"), start(self.agent, "fails")]

    def _sessions(self):
        """Made at the start, before generated requests use up the ration."""
        return [self._spare_sessions.pop()["session_id"]]

    def _waiting_server(self):
        (entry,) = [each for each in self.agent.owner.get("/mesh")["entries"] if each["name"] == "waiting"]
        return {"name": "waiting", "review_id": entry.get("review_id") or "gone"}

    def _newcomer(self):
        return {"name": "Someone", "email": self.world.address("someone")}

    def _signed_challenge(self):
        wallet = self.world.practice.wallet()
        message = self.agent.post("/agents/wallet/challenge", address=wallet.address)["message"]
        return {"address": wallet.address, "signature": wallet.sign(message)}
