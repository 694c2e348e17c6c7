"""Records the runs of a LangGraph graph, or of any LangChain runnable."""

import asyncio
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages
from langchain_core.outputs import LLMResult
from langgraph.types import Command

from . import v1
from ._client import Client
from ._errors import TurnlogError
from ._run import Run
from ._writer import Text, Writer, file_part, to_json

# Begins the id of each message that `history` gives.
RECALLED = "turnlog-"
# LangGraph's own tags for a model call that is not for the user to see.
INTERNAL_TAGS = {"nostream", "langsmith:nostream", "langsmith:hidden"}


@dataclass
class _Agent:
    """The graph itself, or the models that one of its tools runs, which make a sub-agent."""

    run: Run
    parent: "_Agent | None" = None
    name: str = ""
    call_id: str = ""
    started: Writer | None = None
    unanswered: set[str] = field(default_factory=set)
    # The calls that had their results before an interrupt. LangGraph may run them again.
    answered: set[str] = field(default_factory=set)

    @property
    def writer(self) -> Writer:
        if self.started is None:
            self.started = self.parent.writer.sub_agent(self.name, call_id=self.call_id) if self.parent else self.run
        return self.started


@dataclass
class _Request:
    agent: _Agent
    model: str
    is_internal: bool
    texts: dict[str, Text] = field(default_factory=dict)

    def text(self, kind: str) -> Text:
        if kind not in self.texts:
            self.texts[kind] = self.agent.writer.text() if kind == "text" else self.agent.writer.reasoning()
        return self.texts[kind]


class Recorder(BaseCallbackHandler):
    """A callback that writes each invocation to a session as it happens: the one named here, or else its `thread_id`.

    Tokens are written as they come if the graph or the model streams them, and otherwise each message once it is whole.
    """

    # A run that could not be stored must not look as if it had been.
    raise_error = True

    def __init__(
        self,
        session_id: str | None = None,
        client: Client | None = None,
        *,
        end_user: str | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self.session_id = session_id
        self._client = client or Client()
        self._end_user = end_user
        self._labels = labels

        # Nodes run side by side, on threads. The keys are LangChain's ids of what is under way.
        self._lock = threading.RLock()
        self._agents: dict[UUID, _Agent] = {}
        self._requests: dict[UUID, _Request] = {}
        self._heartbeats: dict[UUID, ExitStack] = {}

    def history(self, session_id: str | None = None) -> list[BaseMessage]:
        """A session so far, as messages for the next invocation. A new session's is empty."""
        try:
            history = self._client.model_history(self._session(session_id or self.session_id), "openai-chat")
        except TurnlogError as error:
            if error.reason != "session_not_found":
                raise
            return []
        return convert_to_messages({**message, "id": f"{RECALLED}{index}"} for index, message in enumerate(history))

    async def ahistory(self, session_id: str | None = None) -> list[BaseMessage]:
        return await asyncio.to_thread(self.history, session_id)

    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **details: Any) -> None:
        self._begin(run_id, inputs, details)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **details: Any) -> None:
        self._end(run_id, outputs)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        self._end(run_id, None, error)

    def on_retriever_start(self, serialized: Any, query: str, *, run_id: UUID, **details: Any) -> None:
        self._begin(run_id, query, details)

    def on_retriever_end(self, documents: Any, *, run_id: UUID, **details: Any) -> None:
        self._end(run_id, None)

    def on_retriever_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        self._end(run_id, None, error)

    def on_tool_start(self, serialized: Any, input_str: str, *, run_id: UUID, **details: Any) -> None:
        caller = self._begin(run_id, input_str, details)
        tool = self._agents[run_id] = _Agent(
            caller.run, caller, serialized.get("name", ""), details.get("tool_call_id") or ""
        )
        if tool.call_id and tool.call_id not in caller.answered:
            caller.unanswered.add(tool.call_id)

    def on_tool_end(self, output: Any, *, run_id: UUID, **details: Any) -> None:
        self._end_tool(run_id, output)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        self._end_tool(run_id, None, error)

    def on_chat_model_start(self, serialized: Any, messages: Any, *, run_id: UUID, **details: Any) -> None:
        agent, metadata = self._begin(run_id, messages[0], details), details.get("metadata") or {}
        is_structured = "ls_structured_output_format" in (details.get("options") or {})
        is_internal = is_structured or not INTERNAL_TAGS.isdisjoint(details.get("tags") or [])
        if is_internal:
            agent = _Agent(agent.run, agent, metadata.get("langgraph_node") or "model")
        self._requests[run_id] = _Request(agent, metadata.get("ls_model_name", ""), is_internal)

    def on_llm_new_token(self, token: Any, *, run_id: UUID, **details: Any) -> None:
        message = getattr(details.get("chunk"), "message", None)
        with self._lock:
            if request := self._requests.get(run_id):
                for kind, delta in _texts(message) if message else [("text", token)]:
                    request.text(kind).append(delta)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **details: Any) -> None:
        message = getattr(response.generations[0][0], "message", None)
        with self._lock:
            if (request := self._requests.pop(run_id, None)) and isinstance(message, AIMessage):
                _write_answer(request, message)
            if request and request.is_internal and request.agent.started:
                request.agent.started.close()
        self._end(run_id, None)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        with self._lock, suppress(TurnlogError):
            request = self._requests.pop(run_id, None)
            for text in request.texts.values() if request else []:
                text.fail(error)
        self._end(run_id, None, error)

    def _session(self, session_id: object) -> str:
        if session_id is None:
            raise ValueError("give the recorder a session_id, or the graph a thread_id")
        return str(session_id)

    def _begin(self, run_id: UUID, inputs: object, details: Mapping[str, Any]) -> _Agent:
        """What has no parent that is known begins a run."""
        agent = self._agents.get(details.get("parent_run_id") or run_id)
        if agent is None:
            session_id = self._session(self.session_id or (details.get("metadata") or {}).get("thread_id"))
            name, labels = details.get("name") or "", self._labels
            run = self._client.run(
                session_id, agent=name, end_user=self._end_user, labels=labels, framework="langgraph"
            )
            _write_input(run, inputs)

            agent = _Agent(run)
            if inputs is None or isinstance(inputs, Command):
                self._recall_calls(agent, session_id)
            self._heartbeats[run_id] = ExitStack()
            self._heartbeats[run_id].enter_context(run.kept_alive())
        self._agents[run_id] = agent
        return agent

    def _recall_calls(self, agent: _Agent, session_id: str) -> None:
        """A graph that resumes goes on with the calls of the turn that it left, which are in earlier runs."""
        agent.run.flush()
        for message in self._client.history(session_id, newest_first=True):
            if message.role == v1.ROLE_USER and message.kind == v1.MESSAGE_KIND_MESSAGE:
                break
            for part in [] if message.scope_id else message.parts:
                if part.HasField("tool_result"):
                    agent.answered.add(part.tool_result.call_id)
                elif part.HasField("tool_call") and part.tool_call.call_id not in agent.answered:
                    agent.unanswered.add(part.tool_call.call_id)

    def _end(self, run_id: UUID, outputs: object, error: BaseException | None = None) -> None:
        if (agent := self._agents.pop(run_id, None)) is None:
            return
        try:
            with self._lock:
                _write_results(agent, outputs)
        finally:
            if heartbeat := self._heartbeats.pop(run_id, None):
                heartbeat.close()
                agent.run.end(error)

    def _end_tool(self, run_id: UUID, output: object, error: BaseException | None = None) -> None:
        if (tool := self._agents.get(run_id)) and tool.parent:
            self._agents[run_id] = tool.parent
            with self._lock:
                if tool.started:
                    tool.started.close()
        self._end(run_id, output, error)


def _write_input(run: Run, inputs: object) -> None:
    """Writes the user's messages at the end. What comes before them is the history."""
    given: Any = inputs.get("messages") if isinstance(inputs, Mapping) else getattr(inputs, "messages", inputs)
    if given is None and isinstance(inputs, Mapping) and inputs:
        return run.user(v1.Part(json=to_json(inputs)))
    if not isinstance(given, str | list | tuple | dict | BaseMessage):
        return

    new: list[BaseMessage] = []
    with suppress(ValueError, NotImplementedError):
        for message in reversed(convert_to_messages(given if isinstance(given, list) else [given])):
            if message.type != "human" or (message.id or "").startswith(RECALLED):
                break
            new.insert(0, message)
    for message in new:
        run.user(*map(_part, message.content_blocks))


def _part(block: Any) -> str | v1.Part:
    media_type = block.get("mime_type") or ("image/*" if block["type"] == "image" else "")
    if block["type"] == "text":
        return str(block["text"])
    if block.get("base64") or block.get("url"):
        return file_part(block.get("url") or f"data:{media_type};base64,{block['base64']}", media_type)
    return v1.Part(data=to_json(block))


def _texts(message: BaseMessage) -> Iterator[tuple[str, str]]:
    """Its reasoning and its words, each with its kind."""
    blocks: Any = message.content_blocks
    return ((block["type"], block[block["type"]]) for block in blocks if _has_text(block))


def _has_text(block: Any) -> bool:
    return block["type"] in ("reasoning", "text") and bool(block.get(block["type"]))


def _write_answer(request: _Request, message: AIMessage) -> None:
    agent = request.agent
    for kind in ("reasoning", "text"):
        whole = "".join(text for own, text in _texts(message) if own == kind)
        if whole or kind in request.texts:
            request.text(kind).close(whole or None)

    for call in [*message.tool_calls, *message.invalid_tool_calls]:
        agent.unanswered.add(agent.writer.tool_call(call["name"] or "", call["args"] or {}, call_id=call["id"] or ""))

    # LangChain marks an answer from its cache by a cost of zero.
    if (usage := message.usage_metadata) and usage.get("total_cost") != 0:
        agent.writer.usage(
            message.response_metadata.get("model_name") or request.model,
            input_tokens=usage["input_tokens"],
            output_tokens=usage["output_tokens"],
            cached_tokens=usage.get("input_token_details", {}).get("cache_read") or 0,
            cache_write_tokens=usage.get("input_token_details", {}).get("cache_creation") or 0,
            reasoning_tokens=usage.get("output_token_details", {}).get("reasoning") or 0,
        )


def _write_results(agent: _Agent, outputs: object) -> None:
    """A result may come from its tool, or from the node that caught the tool's error."""
    if isinstance(outputs, ToolMessage):
        if outputs.tool_call_id in agent.unanswered:
            agent.unanswered.remove(outputs.tool_call_id)
            files = [part for part in map(_part, outputs.content_blocks) if not isinstance(part, str)]
            agent.writer.tool_result(
                outputs.tool_call_id, str(outputs.text), is_error=outputs.status == "error", files=files
            )
    elif agent.unanswered and isinstance(outputs, Mapping | list):
        for output in outputs.values() if isinstance(outputs, Mapping) else outputs:
            _write_results(agent, output)
    elif agent.unanswered and isinstance(outputs, Command):
        _write_results(agent, outputs.update)
