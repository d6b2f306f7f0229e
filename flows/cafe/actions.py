"""Stands in for a café's till."""

from typing import Any

PRICES = {"coffee": 3.0, "tea": 2.5, "cola": 2.0, "burger": 8.0, "sandwich": 6.5, "muffin": 3.25}


def price(order: list[dict[str, Any]]) -> float:
    return sum(line["count"] * (PRICES[line["item"]] + 0.5 * (line.get("size") == "large")) for line in order)


def place(order: list[dict[str, Any]], to_go: bool) -> int:
    """Gives the number that the order will be called by."""
    return 40 + len(order)
