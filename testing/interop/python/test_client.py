"""The package itself. The examples' scenario takes it through outages and takeovers."""

import asyncio
import os
from pathlib import Path

import pytest

import turnlog
from turnlog import v1

LARGE = "é" * (3 << 19)


def test_a_blob_is_checked_against_its_id(client, monkeypatch):
    blob_id = client.put_blob(LARGE.encode()).blob_id
    assert client.blob(blob_id) == LARGE.encode()

    other_id, get_blob = client.put_blob(b"other").blob_id, client.get_blob
    monkeypatch.setattr(client, "get_blob", lambda _, offset_bytes: get_blob(other_id, offset_bytes=offset_bytes))
    with pytest.raises(turnlog.TurnlogError, match="is damaged"):
        client.blob(blob_id)


def test_a_run_has_all_that_its_helpers_wrote_with_large_parts_whole(client, session_id, lines):
    with client.run(session_id, end_user="ada", labels={"env": "test"}) as run:
        run.user("Read it.")
        run.reasoning().append("Hm \udc80.")
        call_id = run.tool_call("read", {"path": "a"})
        run.sub_agent("reader", call_id=call_id).text().append("Left open.")
        run.tool_result(call_id, LARGE)
        run.say(["Do", "ne."])
        run.usage("m", input_tokens=10, cached_tokens=4, output_tokens=5, reasoning_tokens=2)
    client.append(session_id, events=[{"session_ended": {}}])

    assert lines(session_id) == [
        "user: Read it.",
        "assistant: Hm ?.",
        'assistant: read{"path":"a"}',
        f"tool: {LARGE}",
        "assistant: Done.",
    ]
    assert any(
        part.tool_result.text == LARGE for event in client.follow(session_id) for part in event.item_started.parts
    )
    assert client.model_history(session_id, "openai-chat")[-1] == {"role": "assistant", "content": "Done."}

    session = client.get_session(session_id).session
    assert session.usage == v1.Usage(input_tokens=6, cache_read_tokens=4, output_tokens=3, reasoning_tokens=2)
    assert (session.end_user, session.labels, session.last_run_status) == (
        "ada",
        {"env": "test"},
        v1.RUN_STATUS_COMPLETED,
    )
    assert [event.seq for event in client.list_events(session_id, page_size=3)] == list(range(1, session.head_seq + 1))


def test_a_run_whose_event_is_refused_fails_and_one_that_is_canceled_is_lost(client, session_id):
    with pytest.raises(turnlog.TurnlogError, match="max_part_bytes") as refusal, client.run(session_id) as run:
        run.say("x" * (33 << 20))
    assert refusal.value.reason == "limit_exceeded"
    assert client.get_run(session_id, run_id=run.run_id).run.status == v1.RUN_STATUS_FAILED

    with pytest.raises(turnlog.RunLost), client.run(session_id) as run:
        run.flush()
        client.cancel(session_id)
        run.say("Too late.")


def test_an_async_worker_waits_for_an_approval_while_the_feed_tells_of_it(session_id, lines):
    async def main():
        async with turnlog.AsyncClient() as client:

            async def answer(run):
                resolved = await client.wait_for_answer(run, run.ask("May I?", approve_call=run.tool_call("pay", {})))
                run.say(f"{len(run.message)} {v1.Decision.Name(resolved.decision)}")

            await client.apply_agent("payer")
            worker = asyncio.create_task(client.serve("payer", answer))
            cursor = (await client.list_changes(from_now=True)).cursor
            await client.send_message(session_id, agent="payer", parts=[{"text": LARGE}])

            async for batch in client.changes(cursor, filter={"agent": "payer"}):
                for change in batch.changes:
                    if change.type == "interaction.requested":
                        asked = (await client.get_event(session_id, seq=change.seq)).event.interaction_requested
                        fields = {"run_id": change.run_id, "interaction_id": asked.interaction_id}
                        await client.answer(session_id, decision="DECISION_APPROVED", **fields)
                    if change.type == "run.completed":
                        return worker.cancel()

    asyncio.run(main())
    assert lines(session_id)[-1] == f"assistant: {len(LARGE)} DECISION_APPROVED"


def test_imports_exports_and_an_operators_streams_work_and_refusals_have_reasons(client, session_id):
    recording = (Path(__file__).parents[3] / "examples/opencode-session.sse").read_bytes()
    operator = turnlog.Client(api_key=os.environ["TURNLOG_ADMIN_KEY"])
    own = turnlog.Client(api_key=operator.create_tenant("from é").api_key)
    assert own.import_stream(recording, session_id=session_id).stored_count > 0

    pieces = operator.export_tenant("from é")
    operator.import_tenant(v1.ImportTenantRequest(name="to é", data=piece.data) for piece in pieces)
    assert "High tide" in turnlog.Client(api_key=os.environ["TURNLOG_ADMIN_KEY"], tenant="to é").export(
        session_id, "markdown"
    )

    for call, reason in [
        (lambda: client.export(session_id, "markdown"), "session_not_found"),
        (lambda: next(turnlog.Client(api_key="other").follow("s")), "invalid_key"),
        (lambda: turnlog.Client("http://127.0.0.1:1", patience_seconds=0.2).get_session("s"), "unavailable"),
    ]:
        with pytest.raises(turnlog.TurnlogError) as refusal:
            call()
        assert refusal.value.reason == reason
