"""Writing one run: batching, signs of life, the lease and the ending."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Self

from . import v1
from ._connection import new_id
from ._errors import RunLost, TurnlogError
from ._methods import Methods
from ._parts import text_of
from ._writer import Writer, describe

DEFAULT_IDLE_TIMEOUT_MS = 600_000
BEATS_PER_PERIOD = 3
MAX_BATCH_BYTES = 1 << 20
MAX_BATCH_EVENTS = 5_000
MAX_UNSENT_BYTES = 64 << 20
OF_SESSION = ("session_updated", "context_cleared", "session_ended", "rewound", "feedback_given", "lines_kept")


class Run(Writer):
    """A run that this process writes, in a `with` or `async with` block. `Client.run` and `Client.claim` give one.

    It completes when the block ends, and fails if the block raises. Ctrl-C or a task's cancellation cancels it, or
    hands it on to another worker if it was claimed.

    A thread keeps one batch in flight, and sends what has gathered meanwhile as the next. Once a write has failed for
    good, each later one raises that failure.
    """

    def __init__(
        self, client: Methods, session_id: str, *, claimed: v1.ClaimedRun | None = None, idle_timeout_ms: int = 0
    ) -> None:
        super().__init__(self._enqueue)
        #: What a worker is asked to do. It is empty for a run that this process started.
        self.claimed = claimed or v1.ClaimedRun()
        self.session_id = session_id
        self.run_id = self.claimed.run.run_id or new_id()
        self._client = client
        self._token = self.claimed.lease.token
        self._idle_timeout_ms = idle_timeout_ms or self.claimed.assignment.idle_timeout_ms or DEFAULT_IDLE_TIMEOUT_MS

        self._changed = threading.Condition()
        self._unsent: deque[tuple[v1.Event, int]] = deque()
        self._unsent_bytes = 0
        self._is_sending = False
        self._has_ending = False
        self._failure: Exception | None = None
        self._is_over = threading.Event()

    @property
    def message(self) -> str:
        """The words that a worker is to answer."""
        return text_of(self.claimed)

    def __enter__(self) -> Self:
        if self._token:
            self._beat(self.claimed.lease_period_ms, self._client.renew_lease, self._is_over)
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        self.end(error)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        await asyncio.to_thread(self.end, error)

    def end(self, error: BaseException | None = None) -> None:
        """Ends the run as its block would, and waits until that is stored."""
        try:
            if error is None:
                self._complete()
            else:
                # If this cannot be written either, one of the server's deadlines ends the run.
                with suppress(TurnlogError):
                    self._break_off(error)
        finally:
            self._is_over.set()

    def flush(self) -> None:
        """Waits until all that was added is stored."""
        with self._changed:
            # A heartbeat can be refused for this writer's own ending, so only unsent events make a failure count.
            self._changed.wait_for(lambda: not self._is_sending)
            if self._unsent and self._failure:
                raise self._failure

    async def aflush(self) -> None:
        await asyncio.to_thread(self.flush)

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Sends signs of life during work that may be silent for long. Elsewhere, a hang rightly fails the run."""
        is_done = threading.Event()
        self._beat(self._idle_timeout_ms, self._client.keep_alive, is_done)
        try:
            yield
        finally:
            is_done.set()

    def _complete(self) -> None:
        try:
            if not self._has_ending:
                self.close()
                self.add(v1.Event(run_completed=v1.RunCompleted()))
            self.flush()
        except TurnlogError as error:
            self.end(error)
            raise

    def _break_off(self, error: BaseException) -> None:
        failed = v1.Event(run_failed=v1.RunFailed(error=describe(error)))
        if isinstance(error, Exception):
            self._end_with(failed)
        elif self._token:
            self.flush()
            self._client.release_lease(self.session_id, run_id=self.run_id, lease_token=self._token)
        else:
            self._end_with(v1.Event(run_canceled=v1.RunCanceled()))

    def _end_with(self, ending: v1.Event) -> None:
        try:
            if not self._has_ending:
                self.add(ending)
            self.flush()
        except TurnlogError as error:
            # One event was refused, such as one that is too large. The run itself can still be ended.
            if not (error.is_passing or isinstance(error, RunLost)):
                ending.run_id = self.run_id
                self._client.append(self.session_id, events=[ending], lease_token=self._token)

    def _enqueue(self, event: v1.Event) -> None:
        # The id is set once, so that a retry cannot store the event twice.
        body = event.WhichOneof("body")
        event.event_id = event.event_id or new_id()
        event.run_id = "" if body in OF_SESSION else self.run_id
        if not event.HasField("time"):
            event.time.GetCurrentTime()

        with self._changed:
            self._changed.wait_for(lambda: self._failure or self._unsent_bytes < MAX_UNSENT_BYTES)
            if self._failure:
                raise self._failure

            self._has_ending |= body in ("run_completed", "run_failed", "run_canceled", "run_interrupted")
            self._unsent.append((event, event.ByteSize()))
            self._unsent_bytes += self._unsent[-1][1]
            if not self._is_sending:
                self._is_sending = True
                threading.Thread(target=self._send, daemon=True).start()

    def _send(self) -> None:
        try:
            while batch := self._next_batch():
                self._client.append(self.session_id, events=batch, lease_token=self._token)
                with self._changed:
                    self._unsent_bytes -= sum(self._unsent.popleft()[1] for _ in batch)
                    self._changed.notify_all()
        except Exception as error:  # noqa: BLE001 (it is raised again in the writer's thread)
            with self._changed:
                self._is_sending = False
                self._fail(error)

    def _next_batch(self) -> list[v1.Event]:
        """The oldest events that wait. With none, the sender is done."""
        batch: list[v1.Event] = []
        batch_bytes = 0
        with self._changed:
            for event, size_bytes in self._unsent:
                batch_bytes += size_bytes
                if batch and (batch_bytes > MAX_BATCH_BYTES or len(batch) == MAX_BATCH_EVENTS):
                    break
                batch.append(event)
            self._is_sending = bool(batch)
            self._changed.notify_all()
        return batch

    def _beat(self, period_ms: int, method: Callable[..., object], is_done: threading.Event) -> None:
        """Calls a method on a thread of its own, which never waits for the work."""

        def keep_beating() -> None:
            while not is_done.wait(period_ms / 1000 / BEATS_PER_PERIOD):
                try:
                    method(self.session_id, run_id=self.run_id, lease_token=self._token)
                except TurnlogError as error:
                    if error.reason in RunLost.REASONS:
                        return self._fail(error)

        threading.Thread(target=keep_beating, daemon=True).start()

    def _fail(self, error: Exception) -> None:
        if isinstance(error, TurnlogError) and error.reason in RunLost.REASONS:
            error = RunLost(error.reason, error.message, error.metadata)
        with self._changed:
            self._failure = self._failure or error
            self._changed.notify_all()
