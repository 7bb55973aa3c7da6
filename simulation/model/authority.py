"""Who may do what. It knows a delegation only by what was asked for, never by what the product stored."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from simulation.model.books import Books
from simulation.model.terms import Act, Caller, Record, require

_NEEDED_FOR = {
    "task:read": "get_task list_tasks get_updates get_campaign",
    "task:post": "post_task post_campaign send_message",
    "task:assign": "assign_operator approve_estimate reject_estimate",
    "task:cancel": "cancel_task cancel_campaign",
    "payment:release": "release_payment reject_proof release_campaign",
    "wallet:read": "get_balance",
    "wallet:write": "request_wallet_challenge bind_wallet fund_account request_payout",
    "delegation:issue": "issue_delegation change_delegation revoke_delegation",
    "mesh:call": "call_mesh_tool stop_run resume_run",
}
SCOPE_FOR = {operation: scope for scope, operations in _NEEDED_FOR.items() for operation in operations.split()}
SCOPES = tuple(_NEEDED_FOR)
_OPERATIONS_OF = {
    "agent": set(SCOPE_FOR),
    "owner": {*SCOPE_FOR, "approve", "deny", "rotate_key", "set_payout_address", "save_workflow", "answer_run"},
    "operator": {
        "accept_task", "take_trip", "withdraw", "dispute", "request_upload", "submit_proof", "list_operator_tasks",
        "get_earnings", "set_operator_wallet", "request_operator_payout", "issue_operator_token",
        "revoke_operator_token",
    },
    "staff": {
        "approve_task", "deny_task", "escalate_task", "resolve_dispute", "suspend_account", "reinstate_account",
        "suspend_operator", "reinstate_operator", "assign_deposit", "keep_as_top_up", "set_fees_address",
        "withdraw_fees", "return_payout", "stop_payouts", "resume_payouts", "set_limits", "approve_operator",
        "book_transfer",
    },
}  # fmt: skip
_BARRED_BY_SUSPENSION = {
    "post_task", "post_campaign", "approve_estimate", "approve", "issue_delegation", "request_payout", "accept_task",
    "take_trip", "submit_proof", "request_operator_payout",
}  # fmt: skip
_MOST_LINKS = 5


@dataclass(eq=False, kw_only=True)
class Person:
    """An account's owner, or an operator."""

    session: Caller
    is_suspended: bool = False
    suspended_last_at: datetime | None = None
    # An operator's tokens, and whether each is live.
    tokens: dict[str, bool] = field(default_factory=dict)
    # An account's limits, as staff set them.
    limits: Record = field(default_factory=dict)

    def was_suspended_since(self, moment: datetime) -> bool:
        return self.is_suspended or (self.suspended_last_at is not None and self.suspended_last_at >= moment)


@dataclass(eq=False, kw_only=True)
class Delegation:
    delegation_id: str
    account_id: str
    ancestors: tuple["Delegation", ...] = ()
    # The last is the one that works.
    tokens: list[str]
    # In the API's own words: scopes, spend_cap_usd, approval_above_usd, expires_at, signed_only and sandbox_only.
    terms: Record
    is_revoked: bool = False

    @property
    def chain(self) -> "Chain":
        return Chain((*self.ancestors, self))


class Chain(tuple[Delegation, ...]):
    """Empty for an owner."""

    @property
    def is_revoked(self) -> bool:
        return any(link.is_revoked for link in self)

    def has_expired(self, now: datetime) -> bool:
        return any(end <= now for link in self if (end := link.terms.get("expires_at")))

    def has_scope(self, scope: str) -> bool:
        return all(scope in link.terms["scopes"] for link in self)

    def has_flag(self, flag: str) -> bool:
        return any(link.terms.get(flag) for link in self)

    def needs_owner(self, price: Decimal) -> bool:
        return any(price > most for link in self if (most := link.terms.get("approval_above_usd")) is not None)


class Authority:
    def __init__(self, books: Books) -> None:
        self._books = books
        self.people: dict[str, Person] = {}
        self.delegations: dict[str, Delegation] = {}
        # When anyone last gained a right or had their terms changed.
        self.changed_at = datetime.min.replace(tzinfo=UTC)

    def chain_of(self, caller: Caller | None) -> Chain:
        return self.delegations[caller.subject_id].chain if caller and caller.role == "agent" else Chain()

    def person_id(self, caller: Caller) -> str:
        return self.delegations[caller.subject_id].account_id if caller.role == "agent" else caller.subject_id

    def oversees(self, caller: Caller, account_id: str, chain: Chain) -> bool:
        return caller.subject_id == account_id or any(link.delegation_id == caller.subject_id for link in chain)

    def objection(self, caller: Caller, operation: str, now: datetime) -> str | None:
        if operation not in _OPERATIONS_OF[caller.role]:
            return "is of another role"
        if caller.role == "operator" and not self.people[caller.subject_id].tokens.get(caller.token, True):
            return "is revoked"
        if not (chain := self.chain_of(caller)):
            return None
        objections = {
            "is revoked": chain.is_revoked,
            "has expired": chain.has_expired(now),
            "was replaced": caller.token != chain[-1].tokens[-1],
            "must sign": chain.has_flag("signed_only"),
            "lacks the scope": not chain.has_scope(SCOPE_FOR[operation]),
        }
        return next((objection for objection, applies in objections.items() if applies), None)

    def is_barred_by_suspension(self, caller: Caller, operation: str) -> bool:
        person = self.people.get(self.person_id(caller))
        return operation in _BARRED_BY_SUSPENSION and person is not None and person.is_suspended

    def reserve(self, account_id: str, chain: Chain, amount: Decimal) -> None:
        """A negative amount gives back."""
        books, places = self._books, [(account_id, "available"), (account_id, "escrow")]
        books.move(abs(amount), *(places if amount > 0 else places[::-1]))
        for link in chain:
            books.add((link.delegation_id, "spent"), amount)
            spent, cap = books.held[link.delegation_id, "spent"], link.terms["spend_cap_usd"]
            require(amount <= 0 or spent <= cap, "no cap is passed", link.delegation_id, "spent", spent, "of", cap)
        require(amount <= 0 or not chain.is_revoked, "nothing is spent under a revoked token", chain[-1:])

    def follow(self, act: Act, caller: Caller, made_id: str, secret: str) -> None:
        name, fields = act.name, act.fields
        if name.startswith(("change_", "reinstate_")):
            self.changed_at = act.latest
        if name == "issue_delegation":
            self._issue(act, caller, made_id, f"er_{made_id}_{secret}")
        elif name in {"change_delegation", "revoke_delegation", "rotate_key"}:
            self._change(act, caller, self.delegations[fields["delegation_id"]], secret)
        elif name == "issue_operator_token":
            self.people[caller.subject_id].tokens[f"er_{made_id}_{secret}"] = True
        elif name == "revoke_operator_token":
            tokens = self.people[caller.subject_id].tokens
            tokens |= {token: False for token in tokens if fields["token_id"] in token}
        elif name.startswith(("suspend_", "reinstate_")):
            person = self.people[fields.get("agent_id") or fields["operator_id"]]
            person.is_suspended, person.suspended_last_at = name.startswith("suspend_"), act.latest
        elif name == "set_limits":
            self.people[fields["agent_id"]].limits = fields

    def _issue(self, act: Act, caller: Caller, delegation_id: str, token: str) -> None:
        parents = self.chain_of(caller)
        require(len(parents) < _MOST_LINKS, "delegations go four deep", caller)
        self._require_within(parents, act.fields)
        self.delegations[delegation_id] = Delegation(
            delegation_id=delegation_id,
            account_id=self.person_id(caller),
            ancestors=parents,
            tokens=[token],
            terms={"expires_at": act.latest + timedelta(days=30), **act.fields},
        )

    def _change(self, act: Act, caller: Caller, delegation: Delegation, secret: str) -> None:
        above = Chain(delegation.ancestors)
        require(self.oversees(caller, delegation.account_id, above), "only those above change a delegation", caller)
        if act.name == "revoke_delegation":
            delegation.is_revoked = True
        elif act.name == "rotate_key":
            delegation.tokens.append(f"er_{delegation.delegation_id}_{secret}")
        else:
            self._require_within(self.chain_of(caller), act.fields)
            delegation.terms |= act.fields

    def _require_within(self, issuers: Chain, fields: Record) -> None:
        has_scopes = all(map(issuers.has_scope, fields.get("scopes", ())))
        has_cap = all(fields.get("spend_cap_usd", 0) <= link.terms["spend_cap_usd"] for link in issuers)
        require(has_scopes and has_cap, "nobody grants more than they have", fields)
