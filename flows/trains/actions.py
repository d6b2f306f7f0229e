"""Stands in for a railway's booking system."""

from datetime import date


def book(origin: str, destination: str, day: date) -> dict[str, str]:
    return {"reference": f"{origin[0]}{destination[0]}{day:%d%m}"}
