"""Taking money out: an operator's earnings, an account's balance, and the fees."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from errandry.api.fields import Id, Listing, Paging, Price, Remark, Usd
from errandry.api.operation import OPERATORS, OWNERS, REQUESTERS, STAFF, Input, Operation, Reply, Scope
from errandry.api.wallet_fields import Address, TxHash

PayoutStatus = Literal["queued", "sent", "unknown", "paid", "returned"]


class SetAddress(Input):
    address: Address


class PayoutAddress(Reply):
    address: str
    held_until: datetime | None = Field(description="No payout can be asked for before this.")


class RequestPayout(Input):
    amount_usd: Price | None = Field(default=None, description="Gas fee included. A person may leave it out, for all.")
    dry_run: bool = Field(default=False, description="Quote it, and pay nothing.")


class PayoutView(Reply):
    payout_id: str | None = None
    status: PayoutStatus | Literal["quoted", "needs_owner"]
    amount_usd: Usd
    gas_fee_usd: Usd
    net_amount_usd: Usd
    address: str | None = None
    tx_hash: str | None = Field(default=None, description="Until it is paid, a higher fee can change this.")
    requested_at: datetime | None = None
    approval_url: str | None = None
    next: str


class OpenPayout(PayoutView):
    payee_id: str
    nonce: int | None
    signed_tx_hashes: list[str]


class Payouts(Listing[PayoutView]):
    payout_address: PayoutAddress | None


class ReturnPayout(Input):
    payout_id: Id
    note: Remark


class BookTransfer(Input):
    tx_hash: TxHash
    payee_id: Id | None = Field(default=None, description="Needed if several payees have its address, or none.")
    address_was_lost: bool = Field(default=False, description="Charge payee_id, though the books lack that address.")
    note: Remark


_SET = "Replacing it mails you and holds payouts for 24 hours."

SET_OPERATOR_ADDRESS = Operation(
    "set_operator_wallet", "PUT", "/operator/wallet", OPERATORS, SetAddress, PayoutAddress,
    f"Where your earnings go. Needs a signed-in session. {_SET}",
)  # fmt: skip
PAY_OPERATOR = Operation(
    "request_operator_payout", "POST", "/operator/payout", OPERATORS, RequestPayout, PayoutView,
    "Send your earnings, as USDC, to the address that you entered.",
)  # fmt: skip
LIST_OPERATOR_PAYOUTS = Operation(
    "list_operator_payouts", "GET", "/operator/payouts", OPERATORS, Paging, Payouts,
    "Your payout address, and your payouts, newest first.",
)  # fmt: skip
SET_OWNER_ADDRESS = Operation(
    "set_payout_address", "PUT", "/agents/payout-address", OWNERS, SetAddress, PayoutAddress,
    f"Where the account's withdrawals go. {_SET}",
)  # fmt: skip
PAY_OWNER = Operation(
    "request_payout", "POST", "/agents/payout", REQUESTERS, RequestPayout, PayoutView,
    "Withdraw unspent balance. From an agent it only asks the owner to.", Scope.WALLET_WRITE,
)  # fmt: skip
LIST_OWNER_PAYOUTS = Operation(
    "list_payouts", "GET", "/agents/payouts", OWNERS, Paging, Payouts,
    "The account's payout address, and its withdrawals, newest first.",
)  # fmt: skip
SET_FEES_ADDRESS = Operation(
    "set_fees_address", "PUT", "/staff/treasury/payout-address", STAFF, SetAddress, PayoutAddress,
    "Where withdrawn fees go. Replacing it mails all staff and holds withdrawals for 24 hours.",
)  # fmt: skip
PAY_FEES = Operation(
    "withdraw_fees", "POST", "/staff/treasury/payout", STAFF, RequestPayout, PayoutView, "Withdraw fees earned."
)
LIST_FEES_PAYOUTS = Operation(
    "list_fee_payouts", "GET", "/staff/treasury/payouts", STAFF, Paging, Payouts,
    "The address for fees, and their withdrawals, newest first.",
)  # fmt: skip
LIST_OPEN_PAYOUTS = Operation(
    "list_open_payouts", "GET", "/staff/payouts", STAFF, Paging, Listing[OpenPayout],
    "Everyone's payouts that are neither paid nor returned, oldest first.",
)  # fmt: skip
RETURN_PAYOUT = Operation(
    "return_payout", "POST", "/staff/payouts/{payout_id}/return", STAFF, ReturnPayout, OpenPayout,
    "Give a queued or unknown payout back to its payee's balance.",
)  # fmt: skip
BOOK_TRANSFER = Operation(
    "book_transfer", "POST", "/staff/payouts/book", STAFF, BookTransfer, OpenPayout,
    "Take a final transfer that the books lack, as after a restore, from the balance of the payee that got it.",
)  # fmt: skip
