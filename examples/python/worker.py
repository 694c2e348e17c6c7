"""An agent that works as a worker. It answers the messages sent to it, and finishes what another worker began."""

import argparse
import logging
import re
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from turnlog import Client, Run, TurnlogError, text_of, v1

log = logging.getLogger("worker")


def ask_model(question: str, begun: str, delay_seconds: float) -> Iterator[str]:
    """Stands in for a model: it repeats the question a word at a time, going on from the text that it had begun."""
    for word in re.findall(r"\S+\s*", f"You said: {question}".removeprefix(begun)):
        time.sleep(delay_seconds)
        yield word


def earlier_answer(client: Client, run: Run) -> v1.Message:
    """What an earlier worker wrote of the answer, if anything. It is fenced by now, so this is its last word."""
    newest = client.history(run.session_id, newest_first=True) if run.claimed.lease.token > 1 else []
    own = takewhile(lambda message: message.seq > run.claimed.run.first_seq, newest)
    return next((message for message in own if message.role == v1.ROLE_ASSISTANT), v1.Message())


def answer(client: Client, run: Run, delay_seconds: float) -> None:
    log.info("Claimed %s with the token %d", run.run_id, run.claimed.lease.token)
    if run.claimed.assignment.compact_only:
        raise NotImplementedError("this agent keeps no history to compact")

    earlier = earlier_answer(client, run)
    if earlier.status != v1.MESSAGE_STATUS_COMPLETED:
        with run.text(resume=earlier.item_id) as text:
            for word in ask_model(run.message, text_of(earlier), delay_seconds):
                text.append(word)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent")
    parser.add_argument("--delay-ms", type=int, default=150, help="the pause before each word")
    parser.add_argument("--lease-ms", type=int, default=0, help="how soon another worker takes over if this one dies")
    options = parser.parse_args()

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    client = Client()
    client.serve(
        options.agent, lambda run: answer(client, run, options.delay_ms / 1000), lease_period_ms=options.lease_ms
    )


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            main()
    except (TurnlogError, ValueError) as error:
        sys.exit(f"error: {error}")
