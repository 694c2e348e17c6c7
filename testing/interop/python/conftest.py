import os
import re
import uuid
from pathlib import Path

import pytest

import turnlog


@pytest.fixture
def client():
    with turnlog.Client() as client:
        yield client


@pytest.fixture
def session_id():
    return f"a/../{uuid.uuid4()} é"


@pytest.fixture
def lines(client):
    """A session's own history, an entry to a line."""

    def line(message):
        calls = [f"{call.name}{call.arguments}".replace(" ", "") for call in turnlog.tool_calls_of(message)]
        results = [result.text or result.json for result in turnlog.tool_results_of(message)]
        role = turnlog.v1.Role.Name(message.role).removeprefix("ROLE_").lower()
        return f"{role}: {''.join([turnlog.text_of(message), turnlog.reasoning_of(message), *calls, *results])}"

    return lambda session_id: [line(message) for message in client.history(session_id) if not message.scope_id]


@pytest.fixture
def settings():
    """All that a client of OpenAI's is given."""
    return {"base_url": f"{os.environ['TURNLOG_URL']}/v1", "api_key": os.environ["TURNLOG_API_KEY"]}


@pytest.fixture
def run_guide():
    """Runs the Python of a page of the manual, and gives its variables."""

    def run(page, **given):
        for block in re.findall(r"```python\n(.*?)```", (Path(__file__).parents[3] / page).read_text(), re.DOTALL):
            exec(block, given)
        return given

    return run
