"""The client of Turnlog, a backend for AI-agent sessions. `turnlog.v1` has the API's messages."""

from . import v1
from ._async_client import AsyncClient
from ._client import Client
from ._errors import RunLost, TurnlogError
from ._parts import reasoning_of, text_of, tool_calls_of, tool_results_of
from ._run import Run
from ._writer import Text, Writer

__all__ = [
    "AsyncClient",
    "Client",
    "Run",
    "RunLost",
    "Text",
    "TurnlogError",
    "Writer",
    "reasoning_of",
    "text_of",
    "tool_calls_of",
    "tool_results_of",
    "v1",
]
