"""A follower. It prints a session's events as JSON Lines, and goes on from its cursor when it is started again."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from google.protobuf.json_format import MessageToJson
from google.protobuf.timestamp_pb2 import Timestamp

from turnlog import Client, TurnlogError, v1


def load(cursor: Path) -> tuple[int, Timestamp | None]:
    """Gives the seq in the file, and the commit time if one follows it."""
    seq, _, text = cursor.read_text().strip().partition(" ") if cursor.exists() else ("0", "", "")
    if not text:
        return int(seq), None

    commit_time = Timestamp()
    commit_time.FromJsonString(text)
    return int(seq), commit_time


def save(cursor: Path, event: v1.Event) -> None:
    """Replaces the file in one step, so that a crash cannot leave half a cursor."""
    draft = cursor.with_name(f"{cursor.name}.new")
    draft.write_text(f"{event.seq} {event.commit_time.ToJsonString()}\n")
    draft.replace(cursor)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("session")
    parser.add_argument("cursor", type=Path, help="the file that keeps the seq and time of the last event printed")
    options = parser.parse_args()

    seq, commit_time = load(options.cursor)
    for event in Client().follow(options.session, after_seq=seq, after_commit_time=commit_time):
        # A crash between these two repeats one event. To rule that out, store both in one transaction.
        print(MessageToJson(event, indent=None), flush=True)
        save(options.cursor, event)


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            main()
    except (OSError, TurnlogError, ValueError) as error:
        sys.exit(f"error: {error}")
