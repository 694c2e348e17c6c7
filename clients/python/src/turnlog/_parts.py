"""Reading what is in messages and events."""

from collections.abc import Iterable

from . import v1


def text_of(message: v1.Message | v1.ClaimedRun) -> str:
    """The words of a message, or of the one that a worker is to answer. Reasoning has none."""
    if isinstance(message, v1.Message) and message.kind != v1.MESSAGE_KIND_MESSAGE:
        return ""
    return "".join(part.text or part.json for part in message.parts)


def reasoning_of(message: v1.Message) -> str:
    return "".join(part.text for part in message.parts if message.kind == v1.MESSAGE_KIND_REASONING)


def tool_calls_of(message: v1.Message) -> list[v1.ToolCall]:
    return [part.tool_call for part in message.parts if part.HasField("tool_call")]


def tool_results_of(message: v1.Message) -> list[v1.ToolResult]:
    return [part.tool_result for part in message.parts if part.HasField("tool_result")]


def parts_of(event: v1.Event) -> Iterable[v1.Part]:
    match event.WhichOneof("body"):
        case "item_updated":
            return [getattr(event.item_updated, event.item_updated.WhichOneof("change") or "append")]
        case "item_completed":
            return event.item_completed.snapshot.parts
        case "run_failed":
            return parts_of(event.run_failed.offending_event)
        case None:
            return []
        case body:
            return getattr(getattr(event, body), "parts", [])


def set_payload(part: v1.Part, payload: str) -> None:
    """Puts a part's one long string in the place of its stand-in."""
    match part.WhichOneof("content"):
        case "tool_call":
            part.tool_call.arguments = payload
        case "tool_result":
            setattr(part.tool_result, part.tool_result.WhichOneof("output") or "text", payload)
        case "artifact":
            part.artifact.data = payload
        case content:
            setattr(part, content or "text", payload)
    part.ClearField("overflow")
