// Markdown. Only marked's lexer is used: its tokens become elements here, and HTML among them stays text.

import { h } from "../ui/dom.js";
import { keyedList, redrawn } from "../ui/list.js";
import { Lexer } from "../vendor/marked.esm.js";
import { codeBlock } from "./code.js";
import { outsideLink } from "./links.js";

/**
 * @import { Child } from "../ui/dom.js"
 * @import { MarkedToken, Token, Tokens } from "../vendor/marked.esm.js"
 */

/** The lexer takes more than linear time on some input, so a longer text is shown as it is. */
const MAX_CHARACTERS = 50_000;
/** So is a paragraph with more marks of emphasis or links than this, each of which searches all that follows it. */
const MAX_MARKS = 600;
const HEADINGS = /** @type {const} */ (["h3", "h4", "h5", "h6"]);
/** Resolving every named reference would take the HTML parser. */
const REFERENCES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0", mdash: "—", ndash: "–" };

class BoundedLexer extends Lexer {
  /**
   * @param {string} text
   * @param {Token[]} tokens
   */
  inlineTokens(text, tokens = []) {
    if ((text.match(/[*_~`[]/g)?.length ?? 0) <= MAX_MARKS) return super.inlineTokens(text, tokens);

    tokens.push({ type: "escape", raw: text, text });
    return tokens;
  }
}

/**
 * A text that may grow. Only the blocks that changed are drawn again.
 * @returns {import("../ui/list.js").View<string>}
 */
export function markdownView() {
  const node = h("div", "markdown");
  const show = keyedList(node, {
    key: (_, index) => `${index}`,
    version: (/** @type {Token} */ token) => JSON.stringify(token),
    create: () => redrawn(h("div"), (/** @type {Token} */ token) => draw([token])),
  });

  return {
    node,
    update(text) {
      try {
        show(text.length > MAX_CHARACTERS ? verbatim(text) : blocks(text));
      } catch {
        // Nesting can be deep enough to exhaust the stack.
        show(verbatim(text));
      }
    },
  };
}

/** @param {string} text */
export function markdown(text) {
  const view = markdownView();
  view.update(text);
  return view.node;
}

/** @param {string} text */
function blocks(text) {
  return new BoundedLexer({ gfm: true, breaks: true })
    .lex(text)
    .filter((token) => !["space", "def"].includes(token.type));
}

/**
 * @param {string} text
 * @returns {Token[]}
 */
function verbatim(text) {
  return [{ type: "html", block: true, pre: false, raw: text, text }];
}

/**
 * @param {Token[]} tokens
 * @returns {Child[]}
 */
function draw(tokens) {
  return tokens.flatMap((token) => drawToken(/** @type {MarkedToken} */ (token)));
}

/**
 * @param {MarkedToken} token
 * @returns {Child | Child[]}
 */
function drawToken(token) {
  switch (token.type) {
    case "paragraph":
      return h("p", {}, ...draw(token.tokens));
    case "heading":
      return h(HEADINGS[token.depth - 1] ?? "h6", {}, ...draw(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, {}, ...draw(token.tokens));
    case "br":
    case "hr":
      return h(token.type);
    case "list":
      return h(token.ordered ? "ol" : "ul", { start: token.ordered && token.start }, ...draw(token.items));
    case "list_item":
      return h("li", { class: token.task && "task" }, ...draw(token.tokens));
    case "checkbox":
      return h("input", { type: "checkbox", disabled: true, checked: token.checked });
    case "table":
      return table(token);
    case "code":
      return codeBlock(token.text, token.lang?.split(/\s/)[0]);
    case "codespan":
      return h("code", {}, token.text);
    case "link":
      if (token.autolink) return outsideLink(token.href, token.text);
      return outsideLink(resolveReferences(token.href), ...draw(token.tokens));
    case "image":
      // Loading it would tell another host that the session is being read, and whatever the address holds.
      return outsideLink(token.href, `Image: ${token.text || token.href}`);
    case "html":
      return token.block ? h("p", "verbatim", token.raw.trimEnd()) : token.raw;
    case "text":
      return token.tokens ? draw(token.tokens) : resolveReferences(token.text);
    case "escape":
      return token.text;
    case "space":
    case "def":
      return [];
  }
}

/** @param {Tokens.Table} token */
function table({ header, rows }) {
  const cell = (/** @type {Tokens.TableCell} */ { header, align, tokens }) =>
    h(header ? "th" : "td", { class: align ? `align-${align}` : undefined }, ...draw(tokens));
  const row = (/** @type {Tokens.TableCell[]} */ cells) => h("tr", {}, ...cells.map(cell));

  return h("div", "scrolls", h("table", {}, h("thead", {}, row(header)), h("tbody", {}, ...rows.map(row))));
}

/** @param {string} text */
function resolveReferences(text) {
  return text.replace(/&(\w+);/g, (whole, /** @type {keyof typeof REFERENCES} */ name) =>
    Object.hasOwn(REFERENCES, name) ? REFERENCES[name] : whole,
  );
}
