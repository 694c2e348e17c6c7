"""A follower. It prints a session's events as JSON Lines, and goes on from its cursor when it is started again."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from google.protobuf.json_format import MessageToJson

from turnlog_client import Client, TurnlogError


def save(cursor: Path, seq: int) -> None:
    """Replaces the file in one step, so that a crash cannot leave half a number."""
    draft = cursor.with_name(f"{cursor.name}.new")
    draft.write_text(f"{seq}\n")
    draft.replace(cursor)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("session")
    parser.add_argument("cursor", type=Path, help="the file that keeps the seq of the last event printed")
    options = parser.parse_args()

    after_seq = int(options.cursor.read_text()) if options.cursor.exists() else 0
    for event in Client.from_environment().follow(options.session, after_seq):
        # A crash between these two repeats one event. To rule that out, store both in one transaction.
        print(MessageToJson(event, indent=None), flush=True)
        save(options.cursor, event.seq)


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            main()
    except (OSError, TurnlogError, ValueError) as error:
        sys.exit(f"error: {error}")
