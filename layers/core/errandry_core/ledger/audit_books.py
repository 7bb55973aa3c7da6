"""One pass of the audit: two accounts of every figure, from raw items.

It does its own arithmetic, so that it shares no fault with the code that it checks.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from errandry_core.ports.store import Item, Key, Store

_FINAL = {"COMPLETED", "CANCELLED", "EXPIRED"}
_READ = {"transfer", "account", "delegation", "campaign", "deposit", "payout"}
_HOUSE = "errandry"


def read_totals(store: Store) -> Counter[str]:
    totals: Counter[str] = Counter()
    for item in store.get_many([Key(f"TOTALS#{shard}") for shard in range(32)]).values():
        totals.update(item.counters)
    return totals


def dollars(micros: int | Fraction) -> str:
    return f"${float(Fraction(micros) / 1_000_000):,.6f}".removesuffix("0000")


def _fee(reward_micros: int) -> int:
    return math.ceil(Fraction(reward_micros, 10_000) / 10) * 10_000


@dataclass
class _Figures:
    """Two accounts of the same amounts, each by (holder, what)."""

    stored: Counter[tuple[str, str]] = field(default_factory=Counter)
    derived: Counter[tuple[str, str]] = field(default_factory=Counter)


class Books:
    def __init__(self, store: Store) -> None:
        self.evidence: defaultdict[str, set[tuple[Key | str, object]]] = defaultdict(set)
        self.differences: defaultdict[str, list[str]] = defaultdict(list)
        self.totals: Counter[str] = Counter()
        self.transfers = self.tasks = 0
        self._figures = _Figures()
        self._account_of: dict[str, str] = {}
        self._moved: Counter[str] = Counter()
        self._play_deposits: list[tuple[str, str]] = []
        spending, has_a_treasury, totals_before = [], False, read_totals(store)
        for item in store.scan():
            has_a_treasury |= item.kind == "treasury"
            prefix, _, name = item.key.partition.partition("#")
            if item.kind == "task":
                self._task(json.loads(item.body))
            elif item.kind in _READ:
                holders = set(getattr(self, f"_{item.kind}")(json.loads(item.body)))
                self._note(item, holders)
            elif prefix == "BALANCE":
                self._balances(name, item)
            elif prefix == "SPEND":
                spending.append((name, item))
        for delegation_id, item in spending:
            account_id = self._account_of.get(delegation_id, delegation_id)
            self._figures.stored[account_id, f"spending of {delegation_id}"] += item.counters.get("spent", 0)
            self._note(item, {account_id})
        for account_id, transfer_id in self._play_deposits if has_a_treasury else ():
            self.differences[account_id].append(f"transfer {transfer_id} is play money")
        self._check_totals(totals_before, read_totals(store))
        self._compare()
        # The next pass needs the room.
        self._figures = _Figures()
        self.evidence = defaultdict(set, {holder: self.evidence[holder] for holder in self.differences})

    def _check_totals(self, before: Counter[str], after: Counter[str]) -> None:
        """Each moves one way only, so the transfers that a scan saw lie between its values before and after."""
        self.evidence[_HOUSE].add(("totals", (*sorted(before.items()), *sorted(after.items()))))
        for name in sorted({*after, *self._moved}):
            if not abs(before[name]) <= abs(self._moved[name]) <= abs(after[name]):
                line = f"the total of {name} is {dollars(after[name])}, and should be {dollars(self._moved[name])}"
                self.differences[_HOUSE].append(line)
        if -self.totals["drawn"] > after["fees up"]:
            self.differences[_HOUSE].append("more fees were withdrawn than earned")

    def _note(self, item: Item, holders: set[str]) -> None:
        for holder in holders:
            self.evidence[holder].add((item.key, item.version))

    def _balances(self, holder: str, item: Item) -> None:
        self._note(item, {holder})
        for book, micros in item.counters.items():
            self._figures.stored[holder, f"{book} balance"] += micros
            if book == "escrow":
                self._figures.stored[holder, "escrow balance, by its open tasks,"] += micros
            if micros < 0 and book != "drawn":
                self.differences[holder].append(f"{book} balance is negative, {dollars(micros)}")

    def _account(self, account: dict[str, Any]) -> Iterator[str]:
        self._figures.stored[account["account_id"], "total deposited"] += account["deposited_micros"]
        yield account["account_id"]

    def _delegation(self, delegation: dict[str, Any]) -> Iterator[str]:
        self._account_of[delegation["delegation_id"]] = delegation["account_id"]
        yield delegation["account_id"]

    def _transfer(self, transfer: dict[str, Any]) -> Iterator[str]:
        self.transfers += 1
        party_id, cause_id, figures = transfer["party_id"], transfer["cause_id"] or "", self._figures
        if imbalance := sum(micros for _, _, micros in transfer["postings"]):
            self.differences[party_id].append(f"transfer {transfer['transfer_id']} is off by {dollars(imbalance)}")
        books = {(book, micros > 0) for book, _, micros in transfer["postings"]}
        if not cause_id:
            self._play_deposits.append((party_id, transfer["transfer_id"]))
        if not cause_id and books != {("outside", False), ("available", True)}:
            self.differences[party_id].append(f"transfer {transfer['transfer_id']} has no cause and is no deposit")
        for book, holder, micros in transfer["postings"]:
            self.totals[book] += micros
            if holder:
                figures.derived[holder, f"{book} balance"] += micros
                yield holder
            else:
                self._moved[f"{book} {'up' if micros > 0 else 'down'}"] += micros
            if book == "earnings" and not cause_id.startswith("pay_"):
                figures.derived[holder, "earned balance"] += micros
            if book == "available" and (not cause_id or cause_id.startswith("dep_")):
                figures.derived[holder, "total deposited"] += micros
            if cause_id:
                figures.stored[party_id, f"{book} of {holder or 'Errandry'} for {cause_id}"] += micros
        yield party_id

    def _campaign(self, campaign: dict[str, Any]) -> Iterator[str]:
        """What is reserved for the tasks that do not exist yet."""
        like, derived = campaign["like"], self._figures.derived
        account_id, cost = like["account_id"], 0 if like["sandbox"] else campaign["unplaced_micros"]
        derived[account_id, f"escrow of {account_id} for {like['campaign_id']}"] += cost
        derived[account_id, f"available of {account_id} for {like['campaign_id']}"] -= cost
        derived[account_id, "escrow balance, by its open tasks,"] += cost
        for delegation_id in like["chain"]:
            derived[account_id, f"spending of {delegation_id}"] += cost
        yield account_id

    def _deposit(self, deposit: dict[str, Any]) -> Iterator[str]:
        sender, cause, derived = deposit["sender"], f"for {deposit['deposit_id']}", self._figures.derived
        if deposit["status"] != "top_up":
            place = f"unclaimed of {sender}" if deposit["status"] == "held" else f"available of {deposit['account_id']}"
            derived[sender, f"outside of Errandry {cause}"] -= deposit["micros"]
            derived[sender, f"{place} {cause}"] += deposit["micros"]
        yield sender

    def _payout(self, payout: dict[str, Any]) -> Iterator[str]:
        payee_id, cause, derived = payout["payee_id"], f"for {payout['payout_id']}", self._figures.derived
        amount, gas_fee = payout["amount_micros"], payout["gas_fee_micros"]
        if payout["status"] != "returned":
            derived[payee_id, f"{payout['source']} of {payee_id} {cause}"] -= amount
        if payout["status"] == "paid":
            derived[payee_id, f"outside of Errandry {cause}"] += amount - gas_fee
            derived[payee_id, f"fees of Errandry {cause}"] += gas_fee
        elif payout["status"] != "returned":
            derived[payee_id, f"paying of {payee_id} {cause}"] += amount
        yield payee_id

    def _task(self, task: dict[str, Any]) -> None:
        """What a task's terms say that its transfers must come to. A sandbox task has none."""
        self.tasks += 1
        account_id, task_id, derived = task["account_id"], task["campaign_id"] or task["task_id"], self._figures.derived
        if task["sandbox"]:
            return
        # Its price and whether it is over, not its version: a message must not make an account look busy.
        self.evidence[account_id].add((task["task_id"], (task["reward_micros"], task["status"] in _FINAL)))
        expenses_max, paid = task["terms"]["expenses_max_micros"], task["settlement"]
        if task["status"] not in _FINAL:
            cost = task["reward_micros"] + _fee(task["reward_micros"]) + expenses_max
            derived[account_id, f"escrow of {account_id} for {task_id}"] += cost
            derived[account_id, "escrow balance, by its open tasks,"] += cost
        else:
            paid = paid or {"reward_micros": 0, "expenses_micros": 0}
            wages, fee = paid["reward_micros"] + paid["expenses_micros"], _fee(paid["reward_micros"])
            operator_id = (task["engagement"] or {}).get("operator_id")
            derived[account_id, f"earnings of {operator_id} for {task_id}"] += wages
            derived[account_id, f"fees of Errandry for {task_id}"] += fee
            cost = wages + fee
            if paid["reward_micros"] > task["reward_micros"] or paid["expenses_micros"] > expenses_max:
                self.differences[account_id].append(f"{task_id} paid more than its terms allow")
        derived[account_id, f"available of {account_id} for {task_id}"] -= cost
        for delegation_id in task["chain"]:
            derived[account_id, f"spending of {delegation_id}"] += cost

    def _compare(self) -> None:
        stored, derived = self._figures.stored, self._figures.derived
        for figure in sorted(stored.keys() | derived.keys()):
            if stored[figure] != derived[figure]:
                holder, what = figure
                line = f"{what} is {dollars(stored[figure])}, and should be {dollars(derived[figure])}"
                self.differences[holder].append(line)
