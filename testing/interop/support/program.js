// A process that a scenario starts, watches and stops.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";

import { eventually } from "./conversation.js";

export class Program {
  stdout = "";
  /** Both outputs, as they came. */
  output = "";

  /**
   * @param {string} command
   * @param {string[]} words
   * @param {import("node:child_process").SpawnOptionsWithoutStdio} options
   */
  constructor(command, words, options) {
    this.child = spawn(command, words, options);
    this.child.stdout.setEncoding("utf8").on("data", (text) => ((this.stdout += text), (this.output += text)));
    this.child.stderr.setEncoding("utf8").on("data", (text) => (this.output += text));
    this.closed = once(this.child, "close");
  }

  /**
   * Waits until it has printed a match.
   * @param {RegExp} pattern
   */
  prints(pattern) {
    return eventually(`${pattern}`, () => {
      const match = pattern.exec(this.output);
      assert.ok(match || !this.child.stdout.closed || !this.child.stderr.closed, `it stopped:\n${this.output}`);
      return match;
    });
  }

  /** Waits for its end, which must have this status. */
  async exits(status = 0) {
    await this.closed;
    assert.equal(this.child.exitCode, status, this.output);
  }

  /** @param {NodeJS.Signals} signal */
  async stop(signal = "SIGTERM") {
    this.child.kill(signal);
    await this.closed;
  }
}
