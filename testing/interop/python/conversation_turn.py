"""One turn of an agent whose model is elsewhere, and whose session is a conversation in Turnlog."""

import os
import sys

from agents import Agent, OpenAIChatCompletionsModel, OpenAIConversationsSession, Runner, function_tool
from openai import AsyncOpenAI


@function_tool
def weather(city: str) -> str:
    return f"cold in {city}"


turnlog = AsyncOpenAI(base_url=f"{os.environ['TURNLOG_URL']}/v1", api_key=os.environ["TURNLOG_API_KEY"])
session = OpenAIConversationsSession(conversation_id=sys.argv[2] if sys.argv[2:] else None, openai_client=turnlog)
agent = Agent(name="forecaster", model=OpenAIChatCompletionsModel("m", AsyncOpenAI()), tools=[weather])

answer = Runner.run_sync(agent, sys.argv[1], session=session).final_output
print(session.session_id, answer, sep="\n")
