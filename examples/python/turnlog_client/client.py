"""The connection: keys, errors, retries, paging and following."""

import logging
import math
import os
import random
import socket
import time
from collections.abc import Iterator
from typing import Protocol, Self, TypeVar
from urllib.parse import urlsplit

import grpc
from google.protobuf.timestamp_pb2 import Timestamp
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

from turnlog.v1.event_pb2 import Event
from turnlog.v1.ingest_service_pb2_grpc import IngestServiceStub
from turnlog.v1.message_pb2 import Message
from turnlog.v1.session_service_pb2 import ListMessagesRequest, SubscribeRequest
from turnlog.v1.session_service_pb2_grpc import SessionServiceStub
from turnlog.v1.worker_service_pb2 import ClaimedRun, ClaimRunRequest
from turnlog.v1.worker_service_pb2_grpc import WorkerServiceStub

CALL_TIMEOUT_SECONDS = 60
CLAIM_WAIT_MS = 30_000
LONGEST_PAUSE_SECONDS = 2

log = logging.getLogger("turnlog")

Request_contra = TypeVar("Request_contra", contravariant=True)
Response_co = TypeVar("Response_co", covariant=True)


class Method(Protocol[Request_contra, Response_co]):
    """A unary method of a stub."""

    def __call__(
        self, request: Request_contra, *, timeout: float, metadata: tuple[tuple[str, str], ...]
    ) -> Response_co: ...


class TurnlogError(Exception):
    """A failed call. Its `reason` is one of those in docs/errors.md, or gRPC's code if no server answered."""

    def __init__(self, error: grpc.RpcError) -> None:
        info = ErrorInfo(reason=error.code().name.lower())
        status = rpc_status.from_call(error) if isinstance(error, grpc.Call) else None
        if status:
            for detail in status.details:
                detail.Unpack(info)

        super().__init__(f"{info.reason}: {error.details()}")
        self.reason = info.reason
        self.retry_after_seconds = int(info.metadata.get("retry_after_ms", "0")) / 1000

    @property
    def is_passing(self) -> bool:
        """Whether the same call may yet succeed."""
        return self.reason in ("unavailable", "deadline_exceeded", "cancelled", "rate_limited", "storage_full")


class Backoff:
    """The pauses between the tries of one call."""

    def __init__(self, patience_seconds: float) -> None:
        self._patience_seconds = patience_seconds
        self._give_up_time: float | None = None
        self._pause_seconds = 0.05

    def pause(self, failure: grpc.RpcError) -> None:
        """Waits until the next try is due, or raises the failure if there should be none."""
        error = TurnlogError(failure)
        is_first = self._give_up_time is None
        self._give_up_time = self._give_up_time or time.monotonic() + self._patience_seconds
        if not error.is_passing or time.monotonic() > self._give_up_time:
            raise error from None

        if is_first:
            log.warning("Trying again after %s", error)
        time.sleep(error.retry_after_seconds + random.uniform(0.5, 1) * self._pause_seconds)
        self._pause_seconds = min(2 * self._pause_seconds, LONGEST_PAUSE_SECONDS)


class Client:
    """A tenant's connection, which threads may share. It waits out an outage for `patience_seconds`."""

    def __init__(self, url: str, api_key: str, patience_seconds: float = 300) -> None:
        address = urlsplit(url)
        options = [("grpc.max_reconnect_backoff_ms", LONGEST_PAUSE_SECONDS * 1000)]
        if address.scheme == "https":
            channel = grpc.secure_channel(address.netloc, grpc.ssl_channel_credentials(), options)
        elif address.scheme == "http":
            channel = grpc.insecure_channel(f"{address.netloc}{'' if address.port else ':80'}", options)
        else:
            raise ValueError(f"the address must begin with http:// or https://, and {url!r} does not")

        self.ingest = IngestServiceStub(channel)
        self.sessions = SessionServiceStub(channel)
        self.workers = WorkerServiceStub(channel)
        self._metadata = (("authorization", f"Bearer {api_key}"),)
        self._patience_seconds = patience_seconds

    @classmethod
    def from_environment(cls) -> Self:
        """Connects to `TURNLOG_URL` with `TURNLOG_API_KEY`."""
        try:
            return cls(os.environ["TURNLOG_URL"], os.environ["TURNLOG_API_KEY"])
        except KeyError as variable:
            raise ValueError(f"the variable {variable} is not set") from None

    def call(self, method: Method[Request_contra, Response_co], request: Request_contra) -> Response_co:
        """Calls a method, and repeats the very same request, by whose ids the server knows a retry."""
        backoff = Backoff(self._patience_seconds)
        while True:
            try:
                return method(request, timeout=CALL_TIMEOUT_SECONDS, metadata=self._metadata)
            except grpc.RpcError as failure:
                backoff.pause(failure)

    def claim(self, agent: str, lease_period_ms: int = 0) -> ClaimedRun:
        """Waits until a run of the agent needs a worker, and takes its lease. Pass it to `Run.take` at once."""
        holder = f"{socket.gethostname()}/{os.getpid()}"
        request = ClaimRunRequest(agent=agent, holder=holder, wait_ms=CLAIM_WAIT_MS, lease_period_ms=lease_period_ms)
        while True:
            response = self.call(self.workers.ClaimRun, request)
            if response.HasField("claimed"):
                return response.claimed

    def newest_messages(self, session_id: str) -> Iterator[Message]:
        """Gives a session's history backwards, and fetches only the pages that are read."""
        request = ListMessagesRequest(session_id=session_id, newest_first=True)
        while True:
            page = self.call(self.sessions.ListMessages, request)
            yield from page.messages
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def follow(self, session_id: str, after_seq: int = 0, commit_time: Timestamp | None = None) -> Iterator[Event]:
        """Gives each event after the cursor once and in order, across outages, until the session ends.

        With the commit time of the cursor's event, it raises `cursor_past_head` if a failover has lost that event.
        """
        # A quiet session cannot tell one long outage from many short ones, so a follower never gives up.
        backoff = Backoff(math.inf)
        while True:
            request = SubscribeRequest(session_id=session_id, after_seq=after_seq, after_commit_time=commit_time)
            try:
                for response in self.sessions.Subscribe(request, metadata=self._metadata):
                    yield from response.events
                    after_seq, commit_time = response.events[-1].seq, response.events[-1].commit_time
                    backoff = Backoff(math.inf)
                return
            except grpc.RpcError as failure:
                backoff.pause(failure)
