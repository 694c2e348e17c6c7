"""An agent that streams its events in. It gives a prompt to any command, and logs the output as the answer."""

import argparse
import codecs
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

from turnlog import Client, TurnlogError


def output_of(command: list[str]) -> Iterator[str]:
    """Gives a command's output as it comes, cut between characters, and raises if the command fails."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        descriptor = process.stdout.fileno()
        try:
            yield from codecs.iterdecode(iter(lambda: os.read(descriptor, 1 << 16), b""), "utf-8", "replace")
        except BaseException:
            process.kill()
            raise

    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--idle-timeout-ms", type=int, default=0, help="how soon the run fails if this program dies")
    parser.add_argument("session")
    parser.add_argument("prompt")
    parser.add_argument("program", help="gets the prompt as its last argument")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()

    with Client().run(options.session, agent=options.program, idle_timeout_ms=options.idle_timeout_ms) as run:
        run.user(options.prompt)
        with run.kept_alive():
            run.say(output_of([options.program, *options.arguments, options.prompt]))


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            main()
    except (OSError, TurnlogError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
