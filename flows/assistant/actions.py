"""Stands in for a home's lights and timers."""

import sys


def switch_lights(room: str, state: str) -> None:
    print(f"[the {room} lights are {state}]", file=sys.stderr)


def start_timer(minutes: int) -> None:
    print(f"[a timer runs for {minutes} minutes]", file=sys.stderr)
