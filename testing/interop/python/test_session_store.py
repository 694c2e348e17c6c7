"""The Claude Agent SDK's own tests of a session store, and a real transcript."""

import asyncio
import json
import os
import uuid
from pathlib import Path

from claude_agent_sdk.testing import run_session_store_conformance

import turnlog
from turnlog.claude_agent_sdk import SessionStore


def test_it_conforms():
    def in_new_tenant():
        with turnlog.Client(api_key=os.environ["TURNLOG_ADMIN_KEY"]) as operator:
            return SessionStore(turnlog.AsyncClient(api_key=operator.create_tenant(str(uuid.uuid4())).api_key))

    asyncio.run(run_session_store_conformance(in_new_tenant))


def test_a_transcript_loads_as_it_came_is_a_history_and_goes_with_its_end_user(client, lines):
    file = Path(__file__).parents[2] / "recordings/claude-code/tool.transcript.jsonl"
    entries = [
        *map(json.loads, file.read_text().splitlines()),
        {"type": "odd", "text": "\ud83d \u2028 " + "é" * (1 << 20)},
    ]
    key = {"project_key": "-home/é", "session_id": "s"}

    async def main():
        store = SessionStore(end_user="grace")
        await store.append(key, entries[:3])
        await store.append(key, entries[3:])
        assert await store.load(key) == entries
        assert {line.split(":")[0] for line in lines(store.session_id(key))} >= {"user", "assistant", "tool"}

        client.delete_end_user("grace")
        assert await store.load(key) is None

    asyncio.run(main())
