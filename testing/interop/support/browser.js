// Chromium, for the scenarios that drive the console and the example page.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

/**
 * @import { BrowserContextOptions, Download, Locator, Page } from "playwright-core"
 * @import { Server } from "./server.js"
 */

const PATIENCE_MS = 60_000;

/** Starts a browser that can reach nothing but loopback, and that closes when the scenario's tests are done. */
export async function startBrowser() {
  const browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    env: { PATH: process.env.PATH },
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-gpu",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  after(() => browser.close());
  return browser;
}

/** A tab of the console, which notes all that goes wrong in it. */
export class Tab {
  /**
   * Uncaught errors, breaches of the content security policy, dialogs, and requests to other origins.
   * @type {string[]}
   */
  faults = [];

  /**
   * @param {Server} server
   * @param {Page} page
   */
  constructor(server, page) {
    this.server = server;
    this.page = page;

    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => this.faults.push(`${error.stack}`));
    page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && this.faults.push(line.text()));
    page.on("request", (request) => new URL(request.url()).origin !== server.url && this.faults.push(request.url()));
    page.on("dialog", (dialog) => {
      this.faults.push(`a dialog: ${dialog.message()}`);
      void dialog.dismiss();
    });
  }

  /**
   * Opens a tab with storage of its own, and signs in by the link that `turnlog dev` printed.
   * @param {import("playwright-core").Browser} browser
   * @param {Server} server
   * @param {BrowserContextOptions} [options]
   */
  static async open(browser, server, options) {
    const context = await browser.newContext({ reducedMotion: "reduce", ...options });
    const tab = new Tab(server, await context.newPage());
    await tab.page.goto(server.consoleLink);
    await tab.heading("Sessions").waitFor();
    return tab;
  }

  /** @param {string} route such as `sessions/ID` */
  async go(route) {
    await this.page.goto(`${this.server.url}/#/${route}`);
  }

  /** @param {string} name */
  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** @param {string} name */
  heading(name) {
    return this.page.getByRole("heading", { name, exact: true });
  }

  /**
   * Waits until the elements that a selector finds have exactly these texts.
   * @param {string} selector
   * @param {string[]} expected
   */
  shows(selector, expected) {
    return eventually(() => this.page.locator(selector).allTextContents(), expected);
  }

  /**
   * Whether an element is wholly inside the pane that scrolls.
   * @param {Locator} element
   */
  async isInView(element) {
    const [box, pane] = await Promise.all([element.boundingBox(), this.page.locator(".pane").boundingBox()]);
    return !!box && !!pane && box.y >= pane.y && box.y + box.height <= pane.y + pane.height;
  }

  /**
   * Clicks something, and gives the file that it downloads.
   * @param {Locator} control
   * @returns {Promise<{ file: Download, text: string }>}
   */
  async download(control) {
    const [file] = await Promise.all([this.page.waitForEvent("download"), control.click()]);
    return { file, text: Buffer.concat(await (await file.createReadStream()).toArray()).toString() };
  }
}

/**
 * Waits until a value is as expected, and otherwise fails with the difference.
 * @template Value
 * @param {() => Promise<Value>} read
 * @param {Value} expected
 */
export async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  let actual = await read();

  while (!isDeepStrictEqual(actual, expected) && Date.now() < deadline) {
    await setTimeout(25);
    actual = await read();
  }
  assert.deepEqual(actual, expected);
}
