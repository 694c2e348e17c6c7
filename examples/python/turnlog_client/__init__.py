"""A small client over the generated stubs. Copy this folder into your project, and change what you like."""

from .client import Client, TurnlogError
from .run import Run, RunLost

__all__ = ["Client", "Run", "RunLost", "TurnlogError"]
