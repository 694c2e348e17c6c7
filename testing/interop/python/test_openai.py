"""OpenAI's SDK and the Agents SDK, with only the address and the key changed."""

import asyncio
import json

import agents
import openai
import pydantic
import pytest
from openresponses_types import types

TOOL = {"type": "function", "name": "weather", "parameters": {"type": "object"}}
EVENTS = {
    next(iter(model.model_fields["type"].annotation)).value: model
    for name, model in vars(types).items()
    if name.endswith("StreamingEvent")
}


class Place(pydantic.BaseModel):
    city: str


@agents.function_tool
def weather(city: str) -> str:
    return f"cold in {city}"


@pytest.mark.parametrize(
    "fields",
    [
        {"input": "Hello", "background": True, "metadata": {"a": "b"}, "reasoning": {"effort": "low"}},
        {"input": "The weather?", "tools": [TOOL], "tool_choice": {"type": "function", "name": "weather"}},
        {"input": "JSON", "text": {"format": {"type": "json_schema", "name": "n", "schema": {"type": "object"}}}},
        {"input": "Please refuse"},
    ],
)
def test_every_frame_is_as_the_specification_has_it(settings, fields):
    api = openai.OpenAI(**settings)
    with api.responses.with_streaming_response.create(model="helper", stream=True, **fields) as raw:
        frames = [json.loads(line[6:]) for line in raw.iter_lines() if line.startswith("data: ")]

    for frame in frames:
        EVENTS[frame["type"]].model_validate(frame)
    assert frames[-1]["type"] == ("response.failed" if "refuse" in fields["input"] else "response.completed")
    types.ResponseResource.model_validate(
        api.responses.with_raw_response.retrieve(frames[0]["response"]["id"]).http_response.json()
    )


def test_reasoning_from_a_worker_is_too(settings, client):
    client.apply_agent("thinker")
    api = openai.OpenAI(**settings)
    response = api.responses.create(model="thinker", input="Hm?", instructions="Think.", background=True)

    with client.claim("thinker") as run:
        run.reasoning().append(run.claimed.assignment.options.instructions)
        run.say(["Yes, ", run.message])
    for event in api.responses.retrieve(response.id, stream=True):
        EVENTS[event.type].model_validate(event.to_dict())
    assert (event.response.output[0].summary[0].text, event.response.output_text) == ("Think.", "Yes, Hm?")


def test_the_sdks_helpers_stream_and_parse_and_its_errors_have_their_types(settings):
    api = openai.OpenAI(**settings)
    with api.responses.stream(model="helper", input="JSON", text_format=Place) as stream:
        assert stream.get_final_response().output_parsed == Place(city="Oslo")
    assert "helper" in [model.id for model in api.models.list()]

    with pytest.raises(openai.NotFoundError):
        api.responses.create(model="nobody", input="Hi")
    with pytest.raises(openai.BadRequestError, match="web_search"):
        api.responses.create(model="helper", input="Hi", tools=[{"type": "web_search"}])


def test_the_agents_sdk_runs_its_tool_on_a_turnlog_agent_in_one_session(settings, lines):
    async def main():
        model = agents.OpenAIResponsesModel("helper", openai.AsyncOpenAI(**settings))
        agent = agents.Agent(name="forecaster", instructions="Be brief.", model=model, tools=[weather])
        first = await agents.Runner.run(agent, "The weather?")

        second = agents.Runner.run_streamed(agent, [*first.to_input_list(), {"role": "user", "content": "Thanks."}])
        async for _ in second.stream_events():
            pass
        return second.last_response_id.split("_", 2)[2]

    assert lines(asyncio.run(main())) == [
        "user: The weather?",
        'assistant: weather{"city":"Oslo"}',
        "tool: cold in Oslo",
        "assistant: It is cold in Oslo",
        "user: Thanks.",
        "assistant: You said: The weather? | Thanks.",
    ]


def test_a_conversations_session_pops_and_clears(settings):
    async def main():
        session = agents.OpenAIConversationsSession(openai_client=openai.AsyncOpenAI(**settings))
        await session.add_items([{"role": "user", "content": str(number)} for number in range(50)])
        assert (await session.pop_item())["content"][0]["text"] == "49"
        assert [item["content"][0]["text"] for item in await session.get_items()] == list(map(str, range(49)))
        await session.clear_session()
        assert await session.get_items() == []

    asyncio.run(main())


def test_the_readme_and_the_guide_run(run_guide, capsys):
    run_guide("README.md")
    assert capsys.readouterr().out.startswith("You said: ")
    assert run_guide("docs/guides/openai.md")["response"].status == "completed"
