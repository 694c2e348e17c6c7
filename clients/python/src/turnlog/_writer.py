"""What an agent does, as events."""

import base64
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from . import v1
from ._connection import new_id


class Writer:
    """Writes for a run's agent, or for one of its sub-agents. No method waits for the server."""

    def __init__(self, queue: Callable[[v1.Event], None], scope_id: str = "") -> None:
        self._queue = queue
        self._scope_id = scope_id
        self._open: dict[str, Text | Writer] = {}
        self._is_closed = False

    def add(self, event: v1.Event) -> None:
        """Adds any event. Its id, its run and its time are filled in."""
        event.scope_id = event.scope_id or self._scope_id
        self._queue(event)

    def item(self, kind: v1.ItemKind, role: v1.Role, parts: Iterable[v1.Part], **fields: Any) -> str:
        """Adds a whole item, and gives its id."""
        started = v1.ItemStarted(item_id=new_id(), kind=kind, role=role, parts=parts, **fields)
        for number, part in enumerate(started.parts if len(started.parts) > 1 else []):
            part.part_id = part.part_id or str(number)

        self.add(v1.Event(item_started=started))
        self.add(v1.Event(item_completed=v1.ItemCompleted(item_id=started.item_id)))
        return started.item_id

    def user(self, *content: str | v1.Part) -> None:
        """Adds a user's message."""
        parts = (v1.Part(text=clean(part)) if isinstance(part, str) else part for part in content)
        self.item(v1.ITEM_KIND_MESSAGE, v1.ROLE_USER, parts)

    def say(self, text: str | Iterable[str]) -> None:
        """Adds an answer, whole or as it comes."""
        with self.text() as answer:
            for delta in [text] if isinstance(text, str) else text:
                answer.append(delta)

    def text(self, *, resume: str = "") -> "Text":
        """Opens an answer to append to. `resume` is the item of one that an earlier worker left open."""
        return Text(self, v1.ITEM_KIND_MESSAGE, resume)

    def reasoning(self) -> "Text":
        """Opens reasoning to append to."""
        return Text(self, v1.ITEM_KIND_REASONING, "")

    def tool_call(self, name: str, arguments: str | Mapping[str, Any], *, call_id: str = "") -> str:
        """Adds a call, and gives its id. Arguments that are a string are JSON already."""
        text = clean(arguments if isinstance(arguments, str) else to_json(dict(arguments)))
        call = v1.ToolCall(call_id=call_id or new_id(), name=name, arguments=text, arguments_complete=True)
        self.item(v1.ITEM_KIND_TOOL_CALL, v1.ROLE_ASSISTANT, [v1.Part(tool_call=call)])
        return call.call_id

    def tool_result(
        self, call_id: str, output: object, *, is_error: bool = False, files: Iterable[v1.Part] = ()
    ) -> None:
        """Adds what a tool returned: text, or else any value as JSON."""
        result = v1.ToolResult(call_id=call_id, is_error=is_error)
        if isinstance(output, str):
            result.text = clean(output)
        else:
            result.json = clean(to_json(output))
        self.item(v1.ITEM_KIND_TOOL_RESULT, v1.ROLE_TOOL, [v1.Part(tool_result=result), *files])

    def usage(
        self,
        model: str,
        *,
        input_tokens: int = 0,
        output_tokens: int = 0,
        cached_tokens: int = 0,
        cache_write_tokens: int = 0,
        reasoning_tokens: int = 0,
        cost_usd: float | None = None,
    ) -> None:
        """Adds what one request spent. As OpenAI counts them, input includes the cache's, and output the reasoning."""
        usage = v1.Usage(
            input_tokens=max(0, input_tokens - cached_tokens - cache_write_tokens),
            cache_read_tokens=cached_tokens,
            cache_write_tokens=cache_write_tokens,
            output_tokens=max(0, output_tokens - reasoning_tokens),
            reasoning_tokens=reasoning_tokens,
            cost_usd=cost_usd,
        )
        self.add(v1.Event(usage_reported=v1.UsageReported(model=model, usage=usage)))

    def ask(self, prompt: str, *, approve_call: str = "") -> str:
        """Asks a person a question, or to approve a call. Give the id that it returns to `wait_for_answer`."""
        kind = v1.INTERACTION_KIND_APPROVAL if approve_call else v1.INTERACTION_KIND_QUESTION
        request = v1.InteractionRequested(interaction_id=new_id(), kind=kind, prompt=prompt, call_id=approve_call)
        self.add(v1.Event(interaction_requested=request))
        return request.interaction_id

    def sub_agent(self, name: str, *, call_id: str = "") -> "Writer":
        """Starts a sub-agent, whose items stay out of this agent's model history. It ends with `close`."""
        scope_id = new_id()
        writer = self._open[scope_id] = Writer(self._queue, scope_id)
        writer.add(v1.Event(scope_started=v1.ScopeStarted(parent_scope_id=self._scope_id, name=name, call_id=call_id)))
        return writer

    def close(self) -> None:
        """Completes all that it has left open, and ends a sub-agent."""
        for opened in list(self._open.values()):
            opened.close()
        if self._scope_id and not self._is_closed:
            self.add(v1.Event(scope_ended=v1.ScopeEnded()))
        self._is_closed = True


class Text:
    """An answer or reasoning that is being written. It completes with its `with` block, or with its run."""

    def __init__(self, writer: Writer, kind: v1.ItemKind, item_id: str) -> None:
        self.item_id = item_id or new_id()
        self._writer = writer
        writer._open[self.item_id] = self
        if not item_id:
            started = v1.ItemStarted(item_id=self.item_id, kind=kind, role=v1.ROLE_ASSISTANT, parts=[v1.Part(text="")])
            writer.add(v1.Event(item_started=started))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        if error is None:
            self.close()
        elif isinstance(error, Exception):
            self.fail(error)

    def append(self, delta: str) -> None:
        if delta:
            update = v1.ItemUpdated(item_id=self.item_id, append=v1.Part(text=clean(delta)))
            self._writer.add(v1.Event(item_updated=update))

    def close(self, text: str | None = None, *, provider_data: v1.ProviderData | None = None) -> None:
        """Completes it. `text` is the whole, and wins over what was appended."""
        if self._writer._open.pop(self.item_id, None):
            snapshot = None if text is None else v1.Snapshot(parts=[v1.Part(text=clean(text))])
            completed = v1.ItemCompleted(item_id=self.item_id, snapshot=snapshot, provider_data=provider_data)
            self._writer.add(v1.Event(item_completed=completed))

    def fail(self, error: BaseException) -> None:
        """Ends it unfinished. What was appended stays."""
        if self._writer._open.pop(self.item_id, None):
            self._writer.add(v1.Event(item_failed=v1.ItemFailed(item_id=self.item_id, error=describe(error))))


def describe(error: BaseException) -> v1.Error:
    return v1.Error(code=type(error).__name__, message=clean(str(error)[:4_000]))


def clean(text: str) -> str:
    """Protobuf refuses a lone surrogate, as in the name of a file that is not UTF-8."""
    return text.encode(errors="replace").decode()


def to_json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, default=str)
    except (TypeError, ValueError):
        # It has a NaN, a cycle or a key that JSON cannot hold.
        return json.dumps(str(value), ensure_ascii=False)


def file_part(url: str, media_type: str, name: str = "") -> v1.Part:
    """A file by its address. A `data:` URL gives its bytes, which are stored as a blob."""
    header, is_inline, data = url.partition(";base64,")
    if is_inline and header.startswith("data:"):
        artifact = v1.Artifact(name=name, media_type=header.removeprefix("data:"), content=base64.b64decode(data))
        return v1.Part(artifact=artifact)
    return v1.Part(artifact=v1.Artifact(name=name, media_type=media_type, uri=url))
