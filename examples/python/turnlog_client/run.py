"""Writing one run: ids, batching, signs of life and the lease."""

import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Self

from turnlog.v1.content_pb2 import ITEM_KIND_MESSAGE, ROLE_ASSISTANT, Error, Part, Role
from turnlog.v1.event_pb2 import Event, RunCanceled, RunCompleted, RunFailed, RunStarted
from turnlog.v1.ingest_service_pb2 import AppendRequest, KeepAliveRequest, ReleaseLeaseRequest, RenewLeaseRequest
from turnlog.v1.item_pb2 import ItemCompleted, ItemStarted, ItemUpdated
from turnlog.v1.worker_service_pb2 import ClaimedRun

from .client import Client, TurnlogError

DEFAULT_IDLE_TIMEOUT_MS = 600_000
BEATS_PER_PERIOD = 3
MAX_BATCH_BYTES = 1 << 20
MAX_UNACKNOWLEDGED_EVENTS = 1_000


class RunLost(Exception):
    """The run is no longer this writer's: it was taken over, canceled or deleted. Stop working on it."""


class Run:
    """A run that this process writes. Get one from `start` or `take`, in a `with` statement.

    `add` returns at once. A thread keeps one batch in flight, and sends what gathered meanwhile as the next. Once a
    write has failed for good, each later `add` or `flush` raises that failure.
    """

    def __init__(self, client: Client, session_id: str, run_id: str, idle_timeout_ms: int, token: int = 0) -> None:
        self.session_id = session_id
        self.run_id = run_id
        self._client = client
        self._idle_timeout_ms = idle_timeout_ms or DEFAULT_IDLE_TIMEOUT_MS
        self._token = token

        self._changed = threading.Condition()
        self._unacknowledged: deque[Event] = deque()
        self._is_sending = False
        self._failure: Exception | None = None

    @classmethod
    @contextmanager
    def start(cls, client: Client, session_id: str, agent: str = "", idle_timeout_ms: int = 0) -> Iterator[Self]:
        """Starts a run. It completes when the block ends, fails if the block raises, and is canceled by Ctrl-C."""
        run = cls(client, session_id, new_id(), idle_timeout_ms)
        run.add(Event(run_started=RunStarted(agent=agent, idle_timeout_ms=idle_timeout_ms)))

        try:
            with run._ending():
                yield run
        except KeyboardInterrupt:
            run._end_early(Event(run_canceled=RunCanceled()))
            raise

    @classmethod
    @contextmanager
    def take(cls, client: Client, claimed: ClaimedRun) -> Iterator[Self]:
        """Works on a claimed run, and renews its lease. It ends as under `start`, but Ctrl-C hands it on."""
        session_id, run_id, token = claimed.session_id, claimed.run.run_id, claimed.lease.token
        run = cls(client, session_id, run_id, claimed.assignment.idle_timeout_ms, token)
        renewal = RenewLeaseRequest(session_id=session_id, run_id=run_id, lease_token=token)
        release = ReleaseLeaseRequest(session_id=session_id, run_id=run_id, lease_token=token)
        heartbeat = run._beating(claimed.lease_period_ms, lambda: client.call(client.ingest.RenewLease, renewal))

        try:
            with heartbeat, run._ending():
                yield run
        except KeyboardInterrupt:
            with suppress(RunLost, TurnlogError):
                run.flush()
                client.call(client.ingest.ReleaseLease, release)
            raise

    def add(self, event: Event) -> None:
        """Queues any event. Its id is set here, once, so that a retry cannot store it twice."""
        event.event_id = event.event_id or new_id()
        event.run_id = self.run_id
        event.time.GetCurrentTime()

        with self._changed:
            self._changed.wait_for(lambda: self._failure or len(self._unacknowledged) < MAX_UNACKNOWLEDGED_EVENTS)
            if self._failure:
                raise self._failure

            self._unacknowledged.append(event)
            if not self._is_sending:
                self._is_sending = True
                threading.Thread(target=self._send, daemon=True).start()

    def flush(self) -> None:
        """Waits until all that was added is stored."""
        with self._changed:
            # A heartbeat can be refused for this writer's own ending, so only unsent events make a failure count.
            self._changed.wait_for(lambda: not (self._unacknowledged and self._is_sending))
            if self._unacknowledged and self._failure:
                raise self._failure

    def start_message(self, text: str = "", role: Role.ValueType = ROLE_ASSISTANT) -> str:
        """Opens a message, and gives its item's id."""
        started = ItemStarted(item_id=new_id(), kind=ITEM_KIND_MESSAGE, role=role, parts=[Part(text=text)])
        self.add(Event(item_started=started))
        return started.item_id

    def append_text(self, item_id: str, text: str) -> None:
        self.add(Event(item_updated=ItemUpdated(item_id=item_id, append=Part(text=text))))

    def complete_item(self, item_id: str) -> None:
        self.add(Event(item_completed=ItemCompleted(item_id=item_id)))

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Sends signs of life during work that may be silent for long. Elsewhere, a hang rightly fails the run."""
        request = KeepAliveRequest(session_id=self.session_id, run_id=self.run_id, lease_token=self._token)
        self.flush()
        with self._beating(self._idle_timeout_ms, lambda: self._client.call(self._client.ingest.KeepAlive, request)):
            yield

    @contextmanager
    def _ending(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._end_early(Event(run_failed=RunFailed(error=Error(code=type(error).__name__, message=str(error)))))
            raise

        self.add(Event(run_completed=RunCompleted()))
        self.flush()

    def _end_early(self, ending: Event) -> None:
        """If this cannot be written either, one of the server's deadlines ends the run."""
        with suppress(RunLost, TurnlogError):
            self.add(ending)
            self.flush()

    @contextmanager
    def _beating(self, period_ms: int, beat: Callable[[], object]) -> Iterator[None]:
        """Beats on a thread of its own, which never waits for the work."""
        is_over = threading.Event()

        def keep_beating() -> None:
            try:
                while not is_over.wait(period_ms / 1000 / BEATS_PER_PERIOD):
                    beat()
            except TurnlogError as error:
                self._fail(error)

        threading.Thread(target=keep_beating, daemon=True).start()
        try:
            yield
        finally:
            is_over.set()

    def _send(self) -> None:
        try:
            while batch := self._next_batch():
                request = AppendRequest(session_id=self.session_id, events=batch, lease_token=self._token)
                self._client.call(self._client.ingest.Append, request)

                with self._changed:
                    for _ in batch:
                        self._unacknowledged.popleft()
                    self._changed.notify_all()
        except Exception as error:  # noqa: BLE001 (it is raised again in the writer's thread)
            with self._changed:
                self._is_sending = False
                self._fail(error)

    def _next_batch(self) -> list[Event]:
        """The oldest events that wait. With none, the sender is done."""
        batch: list[Event] = []
        size_bytes = 0
        with self._changed:
            for event in self._unacknowledged:
                size_bytes += event.ByteSize()
                if batch and size_bytes > MAX_BATCH_BYTES:
                    break
                batch.append(event)
            self._is_sending = bool(batch)
        return batch

    def _fail(self, error: Exception) -> None:
        lost = ("stale_fence", "run_already_terminal", "session_ended", "session_deleted")
        is_lost = isinstance(error, TurnlogError) and error.reason in lost
        with self._changed:
            self._failure = self._failure or (RunLost(error) if is_lost else error)
            self._changed.notify_all()


def new_id() -> str:
    """Random ids cannot collide with those of an earlier worker on the same run."""
    return str(uuid.uuid4())
