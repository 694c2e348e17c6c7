// Colours for code. It knows no grammar, only what most languages share, and the text is never changed.

import { h } from "../ui/dom.js";

const KEYWORDS = `as async await break case catch class const continue def defer do done elif else enum except export
  extends false False fi finally fn for from func function if impl import in interface let loop match mod mut new nil
  None null package pub raise return self static struct switch then this throw trait true True try type use var where
  while with yield`;

/** @param {string} comment a pattern */
function grammar(comment) {
  const kinds = {
    comment,
    name: String.raw`"(?:[^"\\\n]|\\.)*"(?=:)`,
    string: String.raw`"(?:[^"\\\n]|\\.)*"|(?<![\w&<])'(?:[^'\\\n]|\\.)*'`,
    number: String.raw`\b\d[\w.]*`,
    keyword: String.raw`\b(?:${KEYWORDS.split(/\s+/).join("|")})\b`,
  };
  const groups = Object.entries(kinds).map(([kind, pattern]) => `(?<${kind}>${pattern})`);
  return new RegExp(groups.join("|"), "gm");
}

/** @type {[string, RegExp][]} */
const GRAMMARS = [
  [
    "c cpp cs csharp go java javascript js json jsonc jsx kotlin php proto rs rust swift ts tsx typescript",
    grammar(String.raw`//.*|/\*[^]*?(?:\*/|(?![^]))`),
  ],
  ["bash dockerfile py python rb ruby sh shell toml yaml yml zsh", grammar(String.raw`(?<!\S)#.*`)],
  ["sql lua", grammar("--.*")],
  ["diff patch", /(?<added>^\+.*)|(?<removed>^-.*)|(?<comment>^@@.*)/gm],
];

/**
 * @param {string} code
 * @param {string} language
 */
export function highlight(code, language) {
  const pattern = GRAMMARS.find(([names]) => names.split(" ").includes(language.toLowerCase()))?.[1];
  const pieces = new DocumentFragment();
  let end = 0;

  for (const match of pattern ? code.matchAll(pattern) : []) {
    const kind = Object.entries(match.groups ?? {}).find(([, text]) => text)?.[0];
    pieces.append(code.slice(end, match.index), h("span", `token-${kind}`, match[0]));
    end = match.index + match[0].length;
  }
  pieces.append(code.slice(end));
  return pieces;
}
