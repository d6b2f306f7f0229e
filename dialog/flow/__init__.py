"""Flows: YAML files that say what a service asks, does and answers."""

from dialog.flow.flow import Flow
from dialog.flow.loader import load_flow

__all__ = ["Flow", "load_flow"]
