"""Stands in for a bank. To try it, use account 12345678 with PIN 2468."""

from typing import Any

PINS = {"12345678": "2468"}
BALANCES = {"checking": 1250.5, "savings": 8000.0}
PAYEES = ["the landlord", "City Water", "Northern Power"]


def sign_in(account: str, pin: str) -> dict[str, Any] | None:
    return {"balances": BALANCES, "payees": PAYEES} if PINS.get(account) == pin else None


def pay(account: str, payee: str, amount: float, idempotency_key: str) -> str:
    """A real bank would store the key, and ignore a second request that has it."""
    return f"{account[-2:]}{len(payee):02}{int(amount) % 100:02}"
