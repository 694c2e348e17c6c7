"""Keeps the sessions of the Claude Agent SDK."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import quote

import claude_agent_sdk as sdk

from . import v1
from ._async_client import AsyncClient
from ._errors import TurnlogError, log

PROJECT_LABEL = "claude.project"
SESSION_LABEL = "claude.session"
MAX_BATCH_BYTES = 4 << 20


class SessionStore(sdk.SessionStore):
    """For `ClaudeAgentOptions(session_store=...)`. Each of its sessions is `PROJECT:ID` in Turnlog."""

    def __init__(
        self, client: AsyncClient | None = None, *, end_user: str = "", labels: Mapping[str, str] | None = None
    ) -> None:
        self._client = client or AsyncClient()
        self._end_user = end_user
        self._labels = dict(labels or {})
        self._summaries: dict[str, tuple[int, sdk.SessionSummaryEntry]] = {}

    @staticmethod
    def session_id(key: sdk.SessionKey | sdk.SessionListSubkeysKey) -> str:
        """Turnlog's id for one of the SDK's sessions."""
        return ":".join(quote(name, safe="!'()*") for name in (key["project_key"], key["session_id"]))

    async def append(self, key: sdk.SessionKey, entries: list[sdk.SessionStoreEntry]) -> None:
        session_id, transcript = self.session_id(key), key.get("subpath", "")
        labels = {**self._labels, PROJECT_LABEL: key["project_key"], SESSION_LABEL: key["session_id"]}

        for lines in _batches(entries):
            response = await self._client.append_transcript(
                session_id, transcript=transcript, lines=lines, end_user=self._end_user, labels=labels
            )
            for problem in response.problems:
                log.warning("A line of %s is kept, but is not in its history: %s", session_id, problem.message)
        if entries:
            # A list may lag behind a write, but not behind a read.
            await self._client.get_session(session_id)

    async def load(self, key: sdk.SessionKey) -> list[sdk.SessionStoreEntry] | None:
        with _unless_missing():
            return [
                json.loads(line) for line in await self._client.transcript(self.session_id(key), key.get("subpath", ""))
            ]
        return None

    async def list_sessions(self, project_key: str) -> list[sdk.SessionStoreListEntry]:
        sessions = await self._sessions(project_key)
        return [{"session_id": session.labels[SESSION_LABEL], "mtime": _mtime(session)} for session in sessions]

    async def list_session_summaries(self, project_key: str) -> list[sdk.SessionSummaryEntry]:
        """Reads each session that has changed since this store last listed it."""
        summaries = []
        for session in await self._sessions(project_key):
            known_seq, summary = self._summaries.get(session.session_id, (0, None))
            if summary is None or (known_seq, summary["mtime"]) != (session.head_seq, _mtime(session)):
                key: sdk.SessionKey = {"project_key": project_key, "session_id": session.labels[SESSION_LABEL]}
                summary = sdk.fold_session_summary(None, key, await self.load(key) or [])
                summary["mtime"] = _mtime(session)
                self._summaries[session.session_id] = (session.head_seq, summary)
            summaries.append(summary)
        return summaries

    async def list_subkeys(self, key: sdk.SessionListSubkeysKey) -> list[str]:
        with _unless_missing():
            return [name for name in (await self._client.list_transcripts(self.session_id(key))).transcripts if name]
        return []

    async def delete(self, key: sdk.SessionKey) -> None:
        with _unless_missing():
            if subpath := key.get("subpath"):
                await self._client.append_transcript(self.session_id(key), transcript=subpath, clear=True)
            else:
                self._summaries.pop(self.session_id(key), None)
                await self._client.delete_session(self.session_id(key))

    async def _sessions(self, project_key: str) -> list[v1.Session]:
        """A fork has its parent's labels, and is none of the SDK's sessions."""
        found = self._client.list_sessions(filter=v1.SessionFilter(labels={PROJECT_LABEL: project_key}))
        return [session async for session in found if not session.HasField("forked_from")]


def _mtime(session: v1.Session) -> int:
    return session.update_time.ToMilliseconds()


def _batches(entries: list[sdk.SessionStoreEntry]) -> Iterator[list[str]]:
    lines: list[str] = []
    size_bytes = 0
    for line in map(_line, entries):
        if lines and size_bytes + len(line) > MAX_BATCH_BYTES:
            yield lines
            lines, size_bytes = [], 0
        lines.append(line)
        size_bytes += len(line)
    if lines:
        yield lines


def _line(entry: sdk.SessionStoreEntry) -> str:
    # Escaped, a lone surrogate survives.
    return json.dumps(entry, separators=(",", ":"))


@contextmanager
def _unless_missing() -> Iterator[None]:
    try:
        yield
    except TurnlogError as error:
        if error.reason not in ("session_not_found", "session_deleted", "not_found"):
            raise
