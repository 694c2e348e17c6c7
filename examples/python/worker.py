"""An agent that works as a worker. It answers the messages sent to it, and finishes what another worker began."""

import argparse
import logging
import re
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile

from turnlog.v1.content_pb2 import ROLE_ASSISTANT, Part
from turnlog.v1.message_pb2 import MESSAGE_KIND_MESSAGE, MESSAGE_STATUS_OPEN, Message
from turnlog.v1.worker_service_pb2 import ClaimedRun
from turnlog_client import Client, Run, RunLost, TurnlogError

log = logging.getLogger("worker")


def ask_model(question: str, begun: str, delay_seconds: float) -> Iterator[str]:
    """Stands in for a model: it repeats the question a word at a time, going on from the text that it had begun."""
    for word in re.findall(r"\S+\s*", f"You said: {question}".removeprefix(begun)):
        time.sleep(delay_seconds)
        yield word


def text_of(parts: Iterable[Part]) -> str:
    return "".join(part.text for part in parts)


def earlier_answer(client: Client, claimed: ClaimedRun) -> Message | None:
    """What an earlier worker wrote of the answer. That worker is fenced by now, so this is its last word."""
    if claimed.lease.token == 1:
        return None

    newest = client.newest_messages(claimed.session_id)
    for message in takewhile(lambda message: message.seq > claimed.run.first_seq, newest):
        if (message.run_id, message.kind, message.role) == (claimed.run.run_id, MESSAGE_KIND_MESSAGE, ROLE_ASSISTANT):
            return message
    return None


def answer(client: Client, claimed: ClaimedRun, delay_seconds: float) -> None:
    with Run.take(client, claimed) as run:
        if claimed.assignment.compact_only:
            raise NotImplementedError("this agent keeps no history to compact")

        earlier = earlier_answer(client, claimed)
        if earlier and earlier.status != MESSAGE_STATUS_OPEN:
            return

        item_id, begun = (earlier.item_id, text_of(earlier.parts)) if earlier else (run.start_message(), "")
        for word in ask_model(text_of(claimed.parts), begun, delay_seconds):
            run.append_text(item_id, word)
        run.complete_item(item_id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent")
    parser.add_argument("--delay-ms", type=int, default=150, help="the pause before each word")
    parser.add_argument("--lease-ms", type=int, default=0, help="how soon another worker takes over if this one dies")
    options = parser.parse_args()

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    client = Client.from_environment()

    while True:
        claimed = client.claim(options.agent, options.lease_ms)
        log.info("Claimed %s with the token %d", claimed.run.run_id, claimed.lease.token)
        try:
            answer(client, claimed, options.delay_ms / 1000)
        except RunLost as loss:
            log.info("Lost %s: %s", claimed.run.run_id, loss)
        except Exception:
            log.exception("Failed %s", claimed.run.run_id)


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            main()
    except (TurnlogError, ValueError) as error:
        sys.exit(f"error: {error}")
