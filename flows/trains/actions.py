"""Stands in for a railway's timetable and booking system."""

from datetime import date, time
from typing import Any

DEPARTURES = [time(7, 5), time(9, 15), time(12, 30), time(15, 45), time(18, 20)]


def find_trains(origin: str, destination: str, day: date) -> list[dict[str, Any]]:
    if day.isoweekday() == 7 and "Aberdeen" in (origin, destination):
        return []
    base = 2 * (len(origin) + len(destination))
    return [{"leaves": leaves, "fare": base + (15 if leaves.hour < 10 else 0)} for leaves in DEPARTURES]


def book(origin: str, destination: str, day: date, train: dict[str, Any], tickets: int) -> dict[str, Any]:
    reference = f"{origin[0]}{destination[0]}{day.day}{train['leaves'].hour}"
    return {"reference": reference, "total": tickets * train["fare"]}
