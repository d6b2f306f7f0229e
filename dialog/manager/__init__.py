"""The dialogue manager."""

from dialog.manager.manager import Manager

__all__ = ["Manager"]
