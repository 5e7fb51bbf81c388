// What the build and `toolcrib check` found.

import { numbered } from "./code.js";
import { chip, h, loader, prose } from "./dom.js";

function problemCard({ message, path, line, fix, warning, excerpt }) {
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

/** The findings that `isOwn` picks. `onCount` is given a chip with their number, if there are any. */
export function findingsPanel(isOwn = () => true, onCount = () => {}) {
  const element = h(".stack", {}, h("p.empty", {}, "Checking…"));
  const refresh = loader(element, async () => {
    const found = (await ctx.request("findings", {})).filter(isOwn);
    onCount(found.length > 0 && chip(found.length, "warn"));
    return problemList(found);
  });
  return { element, refresh };
}

export function problemsView() {
  const { element, refresh } = findingsPanel();
  const lead = prose("What `toolcrib check` finds: all that would fail at a call, before any call.");
  return { element: h(".checked", {}, h("h1", {}, "Check"), h("p.lead", {}, lead), element), refresh };
}
