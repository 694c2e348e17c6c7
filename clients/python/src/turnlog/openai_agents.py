"""Records the runs of the OpenAI Agents SDK."""

import asyncio
import threading
from collections.abc import AsyncIterator, Mapping
from typing import Any, Literal

from agents import Agent, Runner, RunResultStreaming, RunState, StreamEvent, TResponseInputItem
from openai.types.responses import Response, ResponseOutputItem, ResponseStreamEvent

from . import v1
from ._client import Client
from ._errors import TurnlogError
from ._run import Run
from ._writer import Text, file_part, to_json

Input = str | list[TResponseInputItem] | RunState[Any]

_loops = threading.local()


class RecordingRunner:
    """Stands in for the SDK's `Runner`, and writes each run to a session as it happens."""

    def __init__(
        self,
        session_id: str,
        client: Client | None = None,
        *,
        end_user: str | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self.session_id = session_id
        self._client = client or Client()
        self._end_user = end_user
        self._labels = labels
        self._last_recalled: object = None
        # The input of the last run, if that did not complete. A caller may well go on from it.
        self._unanswered: list[TResponseInputItem] = []

    async def history(self) -> list[TResponseInputItem]:
        """The session so far, as input for the next run. A new session's is empty."""
        try:
            items: list[TResponseInputItem] = await asyncio.to_thread(
                self._client.model_history, self.session_id, "openai-responses"
            )
        except TurnlogError as error:
            if error.reason != "session_not_found":
                raise
            return []
        self._last_recalled = items[-1] if items else None
        return items

    async def run(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResultStreaming:
        result = self.run_streamed(starting_agent, input, **options)
        async for _ in result.stream_events():
            pass
        return result

    def run_sync(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResultStreaming:
        # The SDK's model clients outlive a call and are bound to a loop, so it keeps one for each thread.
        if not hasattr(_loops, "runner"):
            _loops.runner = asyncio.Runner()
        result: RunResultStreaming = _loops.runner.run(self.run(starting_agent, input, **options))
        return result

    def run_streamed(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResultStreaming:
        """The run is recorded as its `stream_events` are read."""
        result = Runner.run_streamed(starting_agent, input, **options)
        stream_events, cancel, canceled = result.stream_events, result.cancel, threading.Event()

        def noted_cancel(mode: Literal["immediate", "after_turn"] = "immediate") -> None:
            canceled.set()
            cancel(mode)

        async def recorded() -> AsyncIterator[StreamEvent]:
            vars(result).pop("stream_events")
            name, labels = starting_agent.name, self._labels
            async with self._client.run(
                self.session_id, agent=name, end_user=self._end_user, labels=labels, framework="openai-agents"
            ) as run:
                recording = _Recording(run)
                for message in self._new_messages(input):
                    run.user(*_content(message))
                self._unanswered = list(input) if isinstance(input, list) else []

                try:
                    with run.kept_alive():
                        async for event in stream_events():
                            recording.push(event)
                            yield event
                except TurnlogError:
                    result.cancel()
                    raise

                if canceled.is_set() and result.final_output is None:
                    run.add(v1.Event(run_canceled=v1.RunCanceled()))
                else:
                    self._unanswered = []

        vars(result).update(stream_events=recorded, cancel=noted_cancel)
        return result

    def _new_messages(self, input: Input) -> list[Any]:
        """The contents of the user's messages at the end. What comes before them is the history."""
        if not isinstance(input, list):
            return [input] if isinstance(input, str) else []

        contents: list[Any] = []
        known_count = len(self._unanswered)
        is_continued = len(input) > known_count and input[:known_count] == self._unanswered
        for item in reversed(input[known_count:] if is_continued else input):
            if item is self._last_recalled or item.get("role") not in ("user", "system", "developer"):
                break
            if item.get("role") == "user":
                contents.insert(0, item.get("content"))
        return contents


class _Recording:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._texts: dict[int, Text] = {}

    def push(self, event: StreamEvent) -> None:
        if event.type == "raw_response_event":
            self._push_raw(event.data)
        elif event.type == "run_item_stream_event" and event.name in ("tool_output", "handoff_occured"):
            item: Any = event.item.raw_item
            if isinstance(item, dict) and item.get("type") == "function_call_output":
                content = _content(item["output"])
                text = "\n".join(part for part in content if isinstance(part, str))
                self._run.tool_result(
                    item["call_id"], text, files=[part for part in content if not isinstance(part, str)]
                )
            else:
                self._keep(item)

    def _push_raw(self, event: ResponseStreamEvent) -> None:
        if event.type == "response.output_text.delta" or event.type == "response.refusal.delta":
            self._text(event.output_index, is_reasoning=False).append(event.delta)
        elif event.type == "response.reasoning_summary_text.delta" or event.type == "response.reasoning_text.delta":
            self._text(event.output_index, is_reasoning=True).append(event.delta)
        elif event.type == "response.output_item.done":
            self._finish_item(event.output_index, event.item)
        elif event.type == "response.completed" or event.type == "response.incomplete":
            self._finish_response(event.response)

    def _text(self, index: int, *, is_reasoning: bool) -> Text:
        if index not in self._texts:
            self._texts[index] = self._run.reasoning() if is_reasoning else self._run.text()
        return self._texts[index]

    def _finish_item(self, index: int, item: ResponseOutputItem) -> None:
        # OpenAI pairs reasoning with what follows it by their ids, so those are kept for the next request.
        native = item.model_dump(include={"id", "phase", "summary", "encrypted_content"}, exclude_none=True)
        data = None if item.id == "__fake_id__" else v1.ProviderData(provider="openai-responses", json=to_json(native))

        if item.type == "message":
            words = "".join(entry.text if entry.type == "output_text" else entry.refusal for entry in item.content)
            self._text(index, is_reasoning=False).close(words, provider_data=data)
        elif item.type == "reasoning":
            words = "\n\n".join(entry.text for entry in item.summary or item.content or [])
            self._text(index, is_reasoning=True).close(words, provider_data=data)
        elif item.type == "function_call":
            call = v1.ToolCall(call_id=item.call_id, name=item.name, arguments=item.arguments, arguments_complete=True)
            self._run.item(v1.ITEM_KIND_TOOL_CALL, v1.ROLE_ASSISTANT, [v1.Part(tool_call=call)], provider_data=data)
        else:
            self._keep(item)

    def _finish_response(self, response: Response) -> None:
        while self._texts:
            self._texts.popitem()[1].close()
        if usage := response.usage:
            self._run.usage(
                response.model,
                input_tokens=usage.input_tokens,
                output_tokens=usage.output_tokens,
                cached_tokens=getattr(usage.input_tokens_details, "cached_tokens", 0) or 0,
                cache_write_tokens=getattr(usage.input_tokens_details, "cache_write_tokens", 0) or 0,
                reasoning_tokens=getattr(usage.output_tokens_details, "reasoning_tokens", 0) or 0,
            )

    def _keep(self, item: Any) -> None:
        """An item that has no kind of its own, such as a hosted tool's call, is data."""
        value = item if isinstance(item, dict) else item.model_dump(mode="json", exclude_none=True)
        self._run.item(v1.ITEM_KIND_DATA, v1.ROLE_ASSISTANT, [v1.Part(data=to_json(value))])


def _content(content: Any) -> list[str | v1.Part]:
    return [content] if isinstance(content, str) else [_entry(entry) for entry in content]


def _entry(entry: Mapping[str, Any]) -> str | v1.Part:
    if "text" in entry:
        return str(entry["text"])
    if entry.get("image_url"):
        return file_part(entry["image_url"], "image/*")
    if ";base64," in (entry.get("file_data") or "") or entry.get("file_url"):
        return file_part(entry.get("file_data") or entry["file_url"], "", entry.get("filename") or "")
    return v1.Part(data=to_json(entry))
