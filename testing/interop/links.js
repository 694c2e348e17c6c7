// Checks that each relative link in the project's Markdown leads to a file, and to a heading if it names one, and that
// the README lists every page of the manual.

import { existsSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { marked } from "marked";

const root = join(import.meta.dirname, "../..");
const pagesIn = (/** @type {string} */ folder) =>
  readdirSync(join(root, folder)).flatMap((name) => (name.endsWith(".md") ? [join(root, folder, name)] : []));

/** @param {string} page */
function read(page) {
  /** @type {{ links: string[], anchors: string[] }} */
  const found = { links: [], anchors: [] };

  void marked.walkTokens(marked.lexer(readFileSync(page, "utf8")), (token) => {
    if (token.type === "link" || token.type === "image") found.links.push(token.href);
    if (token.type === "html") found.links.push(...(token.raw.match(/(?<=(?:src|href)=")[^"]+/g) ?? []));
    if (token.type === "heading") found.anchors.push(anchor(token.text));
  });
  return found;
}

/**
 * A heading's anchor, as GitHub makes it.
 * @param {string} heading
 */
function anchor(heading) {
  return heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");
}

/** @param {string} page */
function targets(page) {
  const links = read(page).links.filter((link) => !/^[a-z]+:/.test(link));
  return links.map((link) => {
    const [path, fragment] = link.split("#");
    return { link, fragment, file: path ? join(dirname(page), path) : page };
  });
}

const manual = ["docs", "docs/guides", "docs/reference", "docs/operations", "docs/internals"];
const faults = [];
for (const page of [".", "examples", "clients/python", "clients/typescript", ...manual].flatMap(pagesIn)) {
  for (const { link, file, fragment } of targets(page)) {
    if (!existsSync(file)) faults.push(`${relative(root, page)}: ${link} leads to no file`);
    else if (fragment && !read(file).anchors.includes(fragment)) {
      faults.push(`${relative(root, page)}: ${link} leads to no heading`);
    }
  }
}

const listed = targets(join(root, "README.md")).map(({ file }) => file);
for (const page of manual.flatMap(pagesIn)) {
  if (!listed.includes(page)) faults.push(`README.md: it does not list ${relative(root, page)}`);
}

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
