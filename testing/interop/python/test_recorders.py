"""The frameworks' runs, as they are recorded and as they are given back."""

import asyncio

import agents
import openai
import pytest
from langchain_core.caches import InMemoryCache
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt

from turnlog import v1
from turnlog.langgraph import Recorder
from turnlog.openai_agents import RecordingRunner

TWO_TURNS = [
    "user: The weather?",
    'assistant: weather{"city":"Oslo"}',
    "tool: cold in Oslo",
    "assistant: It is cold in Oslo",
    "user: Thanks.",
    "assistant: You said: The weather? | Thanks.",
]


def weather(city: str) -> str:
    """Tells the weather."""
    return f"cold in {city}"


def build_graph(function=weather, **options):
    tools = [tool("weather")(function)]
    model = ChatOpenAI(model="m", stream_usage=True).bind_tools(tools)

    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools, handle_tool_errors=True))
    graph.add_edge(START, "model").add_edge("tools", "model").add_conditional_edges("model", tools_condition)
    return graph.compile(**options)


def assert_two_turns(client, session_id, lines):
    assert lines(session_id) == TWO_TURNS
    assert client.get_session(session_id).session.usage.input_tokens == 300
    assert [run.status for run in client.list_runs(session_id)] == [v1.RUN_STATUS_COMPLETED] * 2
    assert any("Thanks." in event.item_updated.append.text for event in client.list_events(session_id))


@pytest.mark.parametrize("protocol", ["chat", "responses"])
def test_an_agent_is_recorded_and_goes_on_from_its_history(client, session_id, lines, settings, protocol):
    async def main():
        model = agents.OpenAIResponsesModel("helper", openai.AsyncOpenAI(**settings))
        if protocol == "chat":
            model = agents.OpenAIChatCompletionsModel("m", openai.AsyncOpenAI())
        agent = agents.Agent(name="forecaster", model=model, tools=[agents.function_tool(weather)])

        runner = RecordingRunner(session_id)
        assert await runner.history() == []
        assert (await runner.run(agent, "The weather?")).final_output == "It is cold in Oslo"
        result = runner.run_streamed(agent, [*await runner.history(), {"role": "user", "content": "Thanks."}])
        assert [event async for event in result.stream_events()]

    asyncio.run(main())
    assert_two_turns(client, session_id, lines)


def test_an_agent_that_raises_fails_its_run(client, session_id):
    agent = agents.Agent(name="refused", model=agents.OpenAIChatCompletionsModel("m", openai.AsyncOpenAI()))
    with pytest.raises(openai.AuthenticationError):
        RecordingRunner(session_id).run_sync(agent, "Please refuse")
    assert next(client.list_runs(session_id)).error.code == "AuthenticationError"


def test_a_canceled_agent_is_recorded_so_and_its_input_is_stored_once(client, session_id):
    async def main():
        agent = agents.Agent(name="echo", model=agents.OpenAIChatCompletionsModel("m", openai.AsyncOpenAI()))
        runner, first = RecordingRunner(session_id), [{"role": "user", "content": "One"}]
        result = runner.run_streamed(agent, first)
        async for _ in result.stream_events():
            result.cancel()
        await runner.run(agent, [*first, {"role": "user", "content": "Two"}, {"role": "developer", "content": "Hush"}])

    asyncio.run(main())
    assert [run.status for run in client.list_runs(session_id)] == [v1.RUN_STATUS_CANCELED, v1.RUN_STATUS_COMPLETED]
    assert [message.parts[0].text for message in client.history(session_id) if message.role == v1.ROLE_USER] == [
        "One",
        "Two",
    ]


def test_an_internal_call_is_no_part_of_the_history_and_a_cached_one_costs_nothing(client, session_id, lines):
    router = ChatOpenAI(model="m", cache=InMemoryCache()).with_config(tags=["nostream"])
    graph = StateGraph(MessagesState)
    graph.add_node("route", lambda state: [router.invoke("Route") for _ in range(2)] and {})
    graph.add_node("answer", lambda state: {"messages": [ChatOpenAI(model="m").invoke(state["messages"])]})
    graph.add_edge(START, "route").add_edge("route", "answer")

    graph.compile().invoke({"messages": [("user", "Hi")]}, {"callbacks": [Recorder(session_id)]})
    assert lines(session_id) == ["user: Hi", "assistant: You said: Hi"]
    assert client.get_session(session_id).session.usage.input_tokens == 200


def test_a_result_that_a_node_gives_after_an_interrupt_is_recorded(session_id, lines):
    def review(state):
        return {"messages": [ToolMessage(interrupt("May I?"), tool_call_id=state["messages"][-1].tool_calls[0]["id"])]}

    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [ChatOpenAI(model="m").invoke(state["messages"])]})
    graph.add_node(review).add_edge(START, "model").add_edge("model", "review")
    compiled = graph.compile(checkpointer=InMemorySaver()).with_config(callbacks=[Recorder()])

    for given in [{"messages": [("user", "The weather?")]}, Command(resume="declined")]:
        compiled.invoke(given, {"configurable": {"thread_id": session_id}})
    assert lines(session_id) == [*TWO_TURNS[:2], "tool: declined"]


def test_a_graph_is_recorded_under_its_thread_whether_it_is_invoked_or_streamed(client, session_id, lines):
    graph = build_graph(checkpointer=InMemorySaver()).with_config(callbacks=[Recorder()])
    config = {"configurable": {"thread_id": session_id}}
    graph.invoke({"messages": [("user", "The weather?")]}, config)

    async def stream():
        return [chunk async for chunk in graph.astream({"messages": "Thanks."}, config, stream_mode="messages")]

    asyncio.run(stream())
    assert_two_turns(client, session_id, lines)


def test_a_graph_goes_on_from_its_history_and_a_tools_own_model_and_error_keep_their_places(client, session_id, lines):
    def failing(city: str) -> str:
        """Asks another model, and fails."""
        raise ValueError(ChatOpenAI(model="m").invoke("Aside").text)

    recorder = Recorder(session_id)
    graph = build_graph(failing).with_config(callbacks=[recorder])
    graph.invoke({"messages": [*recorder.history(), ("user", "The weather?")]})
    with pytest.raises(openai.AuthenticationError):
        graph.invoke({"messages": [*recorder.history(), ("user", "Please refuse")]})

    answer = graph.invoke({"messages": [*recorder.history(), ("user", "Thanks.")]})["messages"][-1]
    assert answer.text == "You said: The weather? | Thanks."
    assert [
        line.split(":")[0] for line in lines(session_id)
    ] == "user assistant tool assistant user system user assistant".split()
    assert "You said: Aside" in lines(session_id)[2]
    assert [message.scope.name for message in client.history(session_id) if message.HasField("scope")] == ["weather"]


def test_the_guides_run(run_guide, lines, settings):
    agents.set_default_openai_api("chat_completions")
    run_guide(
        "docs/guides/openai-agents.md", agent=agents.Agent(name="forecaster", tools=[agents.function_tool(weather)])
    )
    assert lines("chat-1") == TWO_TURNS

    run_guide("docs/guides/langgraph.md", graph=build_graph())
    assert lines("chat-2") == TWO_TURNS
