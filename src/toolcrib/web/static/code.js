// Code on the page: JSON, numbered lines, diffs and Markdown.

import { h } from "./dom.js";

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"(\s*:)?|\{\s*\}|\[\s*\]|[{}[\],]|[^\s{}[\],"]+/g;

/** JSON text, laid out and coloured. It is never parsed, so a large number keeps all its digits. */
export function json(text) {
  const parts = [];
  let depth = 0;
  const newLine = (step) => `\n${"  ".repeat(Math.min(Math.max((depth += step), 0), 40))}`;
  for (const [token, isKey] of text.matchAll(JSON_TOKEN)) {
    if (token === "{" || token === "[") parts.push(token + newLine(1));
    else if (token === "}" || token === "]") parts.push(newLine(-1) + token);
    else if (token === ",") parts.push(token + newLine(0));
    else if (isKey) parts.push(h("span.name", {}, token), " ");
    else if (token[0] === '"') parts.push(h("span.string", {}, token));
    else parts.push("{[".includes(token[0]) ? token : h("span.number", {}, token));
  }
  return h("pre.code", { tabindex: 0 }, parts);
}

/** Pairs of a line's number and its content, with one of them perhaps marked. */
export function numbered(lines, marked) {
  const row = ([number, content]) =>
    h(`.line.${number === marked ? "marked" : ""}`, { "data-number": number }, h("span", {}, content));
  return h(".code.numbered", { tabindex: 0 }, lines.map(row));
}

export function diff(text) {
  const kinds = { "+": "added", "-": "removed", "@": "comment" };
  const row = (line, n) => h(`span.${n < 2 && /^(---|\+\+\+) /.test(line) ? "comment" : (kinds[line[0]] ?? "")}`, {}, `${line}\n`);
  return h("pre.code.diff", { tabindex: 0 }, text.trimEnd().split("\n").map(row));
}

/** The tree that the server made of a model's Markdown. The server chooses the tags; the model, only the text. */
export function markdown(node) {
  if (typeof node === "string") return node;
  const [tag, attributes, children] = node;
  const more = tag === "a" && { target: "_blank", rel: "noreferrer", title: attributes.href };
  return h(tag === "pre" ? "pre.code" : tag, { ...attributes, ...more }, children.map(markdown));
}
