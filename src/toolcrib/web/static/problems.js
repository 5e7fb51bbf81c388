// What the build and `toolcrib check` found.

import { numbered } from "./code.js";
import { chip, h, loader, prose } from "./dom.js";

export function problemCard({ message, path, line, fix, warning, excerpt }) {
  const place = path && h("code.place", {}, line ? `${path}:${line}` : path);
  return h(
    `article.card.problem.${warning ? "warning" : ""}`,
    {},
    h("header", {}, chip(warning ? "warning" : "error", warning ? "warn" : "bad"), place),
    h("p", {}, prose(message), fix && h("span.fix", {}, prose(fix))),
    excerpt.length > 0 && numbered(excerpt, line),
  );
}

export function problemList(problems) {
  const most = 200;
  return [
    problems.slice(0, most).map(problemCard),
    problems.length > most && h("p.empty", {}, prose(`And ${problems.length - most} more: run \`toolcrib check\`.`)),
    !problems.length && h("p.card.empty", {}, "Nothing to mend."),
  ];
}

export function problemsView() {
  const list = h(".stack", {}, h("p.empty", {}, "Checking…"));
  const lead = prose("What `toolcrib check` finds: all that would fail at a call, before any call.");
  return {
    element: h(".checked", {}, h("h1", {}, "Check"), h("p.lead", {}, lead), list),
    refresh: loader(list, async () => problemList(await ctx.request("findings", {}))),
  };
}
