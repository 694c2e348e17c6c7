"""Failures, and when to try again after one."""

import logging
import random
import time
from collections.abc import Mapping
from typing import Any

import grpc
import httpx
from google.rpc.error_details_pb2 import ErrorInfo
from google.rpc.status_pb2 import Status

LONGEST_PAUSE_SECONDS = 2
FAILURES = (grpc.RpcError, httpx.HTTPStatusError, httpx.TransportError)

log = logging.getLogger("turnlog")


class TurnlogError(Exception):
    """A failed call. Its `reason` is one of the API's, such as `session_not_found`, or else gRPC's code."""

    def __init__(self, reason: str, message: str, metadata: Mapping[str, str] | None = None) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message
        self.metadata = dict(metadata or {})

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"

    @property
    def is_passing(self) -> bool:
        """Whether the same call may yet succeed."""
        return self.reason in (
            "unavailable",
            "deadline_exceeded",
            "cancelled",
            "rate_limited",
            "storage_full",
            "blob_store_unavailable",
        )


class RunLost(TurnlogError):
    """The run is no longer this writer's: it was taken over, canceled or deleted. Stop working on it."""

    REASONS = ("stale_fence", "run_already_terminal", "session_ended", "session_deleted")


def as_error(failure: Exception) -> TurnlogError:
    """Reads one of `FAILURES`."""
    if isinstance(failure, TurnlogError):
        return failure
    if isinstance(failure, httpx.HTTPStatusError):
        return _of_response(failure.response)
    if not isinstance(failure, grpc.RpcError):
        return TurnlogError("unavailable", str(failure) or type(failure).__name__)

    call: Any = failure
    info = ErrorInfo(reason=call.code().name.lower())
    for name, value in call.trailing_metadata() or ():
        if name == "grpc-status-details-bin":
            for detail in Status.FromString(value).details:
                detail.Unpack(info)
    return TurnlogError(info.reason, call.details() or "", info.metadata)


def _of_response(response: httpx.Response) -> TurnlogError:
    try:
        body = response.json()
        details = (detail["debug"]["metadata"] for detail in body["details"] if "debug" in detail)
        return TurnlogError(body["reason"] or body["code"], body["message"], next(details, None))
    except (ValueError, KeyError, TypeError):
        # A proxy has answered.
        reason = "unavailable" if response.status_code in (502, 503, 504) else "unknown"
        return TurnlogError(reason, f"HTTP {response.status_code} from {response.url.host}")


class Backoff:
    """The pauses between the tries of one call."""

    def __init__(self, patience_seconds: float, *, is_safe_to_repeat: bool = True) -> None:
        self._patience_seconds = patience_seconds
        self._is_safe_to_repeat = is_safe_to_repeat
        self._give_up_time: float | None = None
        self._pause_seconds = 0.05

    def pause(self, failure: Exception) -> float:
        """Gives the seconds until the next try, or raises the failure if there should be none."""
        error = as_error(failure)
        is_first = self._give_up_time is None
        self._give_up_time = self._give_up_time or time.monotonic() + self._patience_seconds

        # A rate limit refuses a call before it has any effect.
        may_repeat = error.is_passing and (self._is_safe_to_repeat or error.reason == "rate_limited")
        if not may_repeat or time.monotonic() >= self._give_up_time:
            raise error from None
        if is_first:
            log.warning("Trying again after %s", error)

        self._pause_seconds = min(2 * self._pause_seconds, LONGEST_PAUSE_SECONDS)
        return int(error.metadata.get("retry_after_ms", 0)) / 1000 + random.uniform(0.5, 1) * self._pause_seconds
