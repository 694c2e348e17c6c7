// Chromium and Firefox, for the scenarios that drive the console and the example page.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium, firefox } from "playwright-core";

import { gate } from "./model.js";
import { scratchFolder } from "./server.js";

/**
 * @import { BrowserContextOptions, Download, Locator, Page } from "playwright-core"
 * @import { Server } from "./server.js"
 */

const PATIENCE_MS = 60_000;

/** Starts a browser that can reach nothing but loopback, and that closes when the scenario's tests are done. */
export async function startBrowser() {
  const browser = await chromium.launch({
    executablePath: locate("chromium"),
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

/** Like `startBrowser`. Firefox sends all but loopback to a proxy, at a port of this machine where nothing listens. */
export async function startFirefox() {
  const proxy = { "network.proxy.type": 1, "network.proxy.socks": "127.0.0.1", "network.proxy.socks_port": 9 };
  const browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath: locate("firefox-esr", "firefox"),
    env: { PATH: process.env.PATH, HOME: await scratchFolder(() => browser.close()) },
    firefoxUserPrefs: { ...proxy, "network.proxy.socks5_remote_dns": true, "network.proxy.failover_direct": false },
  });
  return browser;
}

/** @param {string[]} names */
function locate(...names) {
  const search = names.map((name) => `command -v ${name}`).join(" || ");
  return execFileSync("sh", ["-c", search], { encoding: "utf8" }).trim();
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

  get box() {
    return this.page.getByRole("textbox", { name: "Message", exact: true });
  }

  /**
   * Sends a message, and waits until it has left the box.
   * @param {string} words
   */
  async say(words) {
    await this.box.fill(words);
    await this.button("Send").click();
    await eventually(() => this.box.inputValue(), "");
  }

  /**
   * Fills fields by their labels. In a list, it chooses the option with that label.
   * @param {Record<string, string>} values
   */
  async fill(values) {
    for (const [label, value] of Object.entries(values)) {
      const control = this.page.getByLabel(label, { exact: true }).and(this.page.locator("input, select, textarea"));
      if (await control.evaluate((element) => element.tagName === "SELECT"))
        await control.selectOption({ label: value });
      else await control.fill(value);
    }
  }

  /**
   * Fills the open dialog, and presses one of its buttons.
   * @param {string} button
   * @param {Record<string, string>} [values]
   */
  async submit(button, values = {}) {
    await this.page.locator("dialog[open]").waitFor();
    await this.fill(values);
    await this.page.locator("dialog[open]").getByRole("button", { name: button, exact: true }).click();
  }

  /**
   * Holds back the next call to a method until the test lets it go on.
   * @param {string} method
   */
  async hold(method) {
    const [arrived, released] = [gate(), gate()];
    const wait = async (/** @type {import("playwright-core").Route} */ route) => {
      arrived.open();
      await released;
      await route.continue();
    };
    await this.page.route(`**/${method}`, wait, { times: 1 });
    return { arrived, released };
  }

  /**
   * Whether a click in the middle of an element would reach it, with no scrolling.
   * @param {Locator} element
   */
  isInReach(element) {
    return element.evaluate((own) => {
      const { x, y, width, height } = own.getBoundingClientRect();
      return own.contains(own.ownerDocument.elementFromPoint(x + width / 2, y + height / 2));
    });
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
