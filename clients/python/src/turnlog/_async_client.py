"""The client for asyncio. `scripts/generate` makes the one for threads from this file."""

import hashlib
import json
import math
import os
import socket
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, Self, TypeVar

from google.protobuf.json_format import Parse
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from . import v1
from ._async_methods import AsyncMethods
from ._client import Client  # async only
from ._connection import CALL_TIMEOUT_SECONDS, AsyncConnection, Settings, make_repeatable, session_path
from ._errors import FAILURES, Backoff, RunLost, TurnlogError, as_error, log
from ._parts import parts_of, set_payload
from ._run import Run

CLAIM_WAIT_MS = 30_000

Response = TypeVar("Response", bound=Message)


class AsyncClient(AsyncMethods):
    """A tenant's connection, with a method for each of the API's. It waits out an outage for `patience_seconds`.

    The defaults are `TURNLOG_URL`, `TURNLOG_API_KEY` and `TURNLOG_CA_FILE`.
    `tenant` is for the operator's key, or a JWT.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        tenant: str | None = None,
        ca_file: str | None = None,
        patience_seconds: float = 60,
    ) -> None:
        self._settings = Settings.read(url, api_key, tenant, ca_file, patience_seconds)

    @cached_property
    def _connection(self) -> AsyncConnection:
        return AsyncConnection(self._settings)

    @cached_property  # async only
    def _for_threads(self) -> Client:  # async only
        return Client(**vars(self._settings))  # async only

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        if connection := vars(self).pop("_connection", None):
            await connection.close()
        if client := vars(self).pop("_for_threads", None):  # async only
            client.close()  # async only

    def run(
        self,
        session_id: str,
        *,
        agent: str = "",
        end_user: str | None = None,
        labels: Mapping[str, str] | None = None,
        framework: str = "",
        idle_timeout_ms: int = 0,
    ) -> Run:
        """A new run to write, in an `async with` block. The session need not exist."""
        run = Run(self._for_threads, session_id, idle_timeout_ms=idle_timeout_ms)
        if end_user is not None or labels:
            run.add(v1.Event(session_updated=v1.SessionUpdated(end_user=end_user, set_labels=labels)))

        started = v1.RunStarted(agent=agent, idle_timeout_ms=idle_timeout_ms)
        run.add(v1.Event(run_started=started, source=v1.Source(framework=framework) if framework else None))
        return run

    async def claim(self, agent: str, *, lease_period_ms: int = 0) -> Run:
        """Waits until a run of the agent needs a worker. Enter it at once, since that begins to renew its lease."""
        holder = f"{socket.gethostname()}/{os.getpid()}"
        while True:
            response = await self.claim_run(
                agent, holder=holder, wait_ms=CLAIM_WAIT_MS, lease_period_ms=lease_period_ms
            )
            if response.HasField("claimed"):
                await self._fill(response.claimed.parts)
                return Run(self._for_threads, response.claimed.session_id, claimed=response.claimed)

    async def serve(self, agent: str, answer: Callable[[Run], Awaitable[None]], *, lease_period_ms: int = 0) -> None:
        """Has `answer` write each of the agent's runs, one at a time, for ever. One that raises fails its run."""
        backoff = Backoff(math.inf)
        while True:
            try:
                run = await self.claim(agent, lease_period_ms=lease_period_ms)
            except TurnlogError as error:
                await self._connection.sleep(backoff.pause(error))
                continue

            try:
                async with run:
                    await answer(run)
            except RunLost as loss:
                log.info("Lost %s: %s", run.run_id, loss)
            except Exception:  # noqa: BLE001 (its run has failed with it, and the next may go well)
                log.exception("Failed %s", run.run_id)

    async def wait_for_answer(self, run: Run, interaction_id: str) -> v1.InteractionResolved:
        """Waits until what `run.ask` has asked is resolved."""
        await run.aflush()
        first_seq = (await self.get_run(run.session_id, run_id=run.run_id)).run.first_seq

        async for event in self.follow(run.session_id, after_seq=first_seq):
            if event.run_id == run.run_id and event.interaction_resolved.interaction_id == interaction_id:
                return event.interaction_resolved
            if event.run_id == run.run_id and event.WhichOneof("body") in ("run_failed", "run_canceled"):
                break
        raise RunLost("run_already_terminal", "the run ended before it had its answer")

    async def history(self, session_id: str, *, newest_first: bool = False) -> AsyncIterator[v1.Message]:
        """A session's messages, with their large parts whole. Only the pages that are read are fetched."""
        async for message in self.list_messages(session_id, newest_first=newest_first):
            for part in message.parts:
                if part.HasField("overflow"):
                    set_payload(part, await self._read_part(session_id, message, part))
            yield message

    async def follow(
        self, session_id: str, *, after_seq: int = 0, after_commit_time: Timestamp | None = None
    ) -> AsyncIterator[v1.Event]:
        """Each event after the cursor, whole, once and in order, across outages, until the session ends.

        With the commit time of the cursor's event, it raises `cursor_past_head` if a failover has lost that event.
        """
        request = v1.SubscribeRequest(session_id=session_id, after_seq=after_seq, after_commit_time=after_commit_time)
        async for response in self._resumed("SessionService/Subscribe", request, v1.SubscribeResponse):
            for event in response.events:
                request.after_seq = event.seq
                request.after_commit_time.CopyFrom(event.commit_time)
                await self._fill(parts_of(event))
                yield event

    async def changes(
        self, cursor: str = "", *, filter: v1.ChangeFilter | Mapping[str, Any] | None = None, from_now: bool = False
    ) -> AsyncIterator[v1.SubscribeChangesResponse]:
        """The tenant's changes in batches, across outages, for ever. Store each one's cursor once it is done."""
        request = v1.SubscribeChangesRequest(cursor=cursor, filter=filter, from_now=from_now)
        async for batch in self._resumed("SessionService/SubscribeChanges", request, v1.SubscribeChangesResponse):
            request.cursor = batch.cursor
            yield batch

    async def blob(self, blob_id: str) -> bytes:
        """All of a blob, checked against its id, which is its hash."""
        content = bytearray()
        while True:
            stretch = await self.get_blob(blob_id, offset_bytes=len(content))
            content += stretch.content
            if len(content) >= stretch.size_bytes:
                break

        if hashlib.sha256(content).hexdigest() != blob_id:
            raise TurnlogError("data_loss", f"blob {blob_id} is damaged; uploading the same file again repairs it")
        return bytes(content)

    async def export(self, session_id: str, format: str) -> str:
        """A session in one of the formats, such as `markdown`."""
        return await self._get(session_path(session_id, "export"), {"format": format})

    async def model_history(self, session_id: str, provider: str) -> Any:
        """What to send a model next, as `openai-chat`, `openai-responses` or `anthropic` takes it."""
        return json.loads(await self.export(session_id, provider))

    async def transcript(self, session_id: str, name: str = "") -> list[str]:
        """The lines that `append_transcript` has kept."""
        return (await self._get(session_path(session_id, "transcript"), {"name": name})).split("\n")[:-1]

    async def import_stream(
        self, content: bytes | AsyncIterable[bytes], *, session_id: str = "", source: str = ""
    ) -> v1.ImportSummary:
        """Imports another agent's stream or transcript. If it fails, import the same again: nothing is stored twice."""
        query = {"session": session_id, "source": source}
        try:
            response = await self._connection.http.post("/v1/import", params=query, content=content, timeout=None)
            return Parse(response.raise_for_status().content, v1.ImportSummary(), ignore_unknown_fields=True)
        except FAILURES as failure:
            raise as_error(failure) from None

    async def _call(self, path: str, request: Message, response: type[Response]) -> Response:
        method = self._connection.channel.unary_unary(f"/turnlog.v1.{path}", _encode, response.FromString)
        backoff = Backoff(self._settings.patience_seconds, is_safe_to_repeat=make_repeatable(path, request))
        while True:
            try:
                answer: Response = await method(request, timeout=CALL_TIMEOUT_SECONDS, metadata=self._settings.metadata)
                return answer
            except FAILURES as failure:
                await self._connection.sleep(backoff.pause(failure))

    async def _stream(
        self, kind: str, path: str, requests: object, response: type[Response]
    ) -> AsyncIterator[Response]:
        method = getattr(self._connection.channel, kind)(f"/turnlog.v1.{path}", _encode, response.FromString)
        call = method(requests, metadata=self._settings.metadata)
        try:
            async for answer in call:
                yield answer
        except FAILURES as failure:
            raise as_error(failure) from None
        finally:
            call.cancel()

    async def _upload(self, path: str, requests: object, response: type[Response]) -> Response:
        method = self._connection.channel.stream_unary(f"/turnlog.v1.{path}", _encode, response.FromString)
        try:
            answer: Response = await method(requests, metadata=self._settings.metadata)
            return answer
        except FAILURES as failure:
            raise as_error(failure) from None

    async def _resumed(self, path: str, request: Message, response: type[Response]) -> AsyncIterator[Response]:
        """Calls again after each outage, with the request as its reader has left it."""
        # A quiet stream cannot tell one long outage from many short ones, so it never gives up.
        backoff = Backoff(math.inf)
        while True:
            try:
                async for answer in self._stream("unary_stream", path, request, response):
                    yield answer
                    backoff = Backoff(math.inf)
                return
            except TurnlogError as error:
                await self._connection.sleep(backoff.pause(error))

    async def _get(self, path: str, query: Mapping[str, str]) -> str:
        backoff = Backoff(self._settings.patience_seconds)
        while True:
            try:
                return (await self._connection.http.get(path, params=query)).raise_for_status().text
            except FAILURES as failure:
                await self._connection.sleep(backoff.pause(failure))

    async def _fill(self, parts: Iterable[v1.Part]) -> None:
        for part in parts:
            if part.HasField("overflow"):
                set_payload(part, (await self.blob(part.overflow.blob_id)).decode())

    async def _read_part(self, session_id: str, message: v1.Message, part: v1.Part) -> str:
        payload = bytearray()
        while len(payload) < part.overflow.size_bytes:
            stretch = await self.read_part(session_id, seq=message.seq, part_id=part.part_id, offset_bytes=len(payload))
            if not stretch.text:
                break
            payload += stretch.text.encode()
        return payload.decode()


def _encode(request: Message) -> bytes:
    return request.SerializeToString()
