// The crib at a glance.

import { chip, count, fill, h, link, prose } from "./dom.js";

const MOST_ROWS = 100;

export function homeView(catalog) {
  const element = h("");

  function refresh() {
    const { root, tools, agents } = catalog();
    const tokens = tools.reduce((sum, tool) => sum + tool.tokens, 0);
    const cost = `${count(tools.length, "tool")}, which add about ${count(tokens, "token")} to every prompt. `;
    const costliest = tools.toSorted((a, b) => b.tokens - a.tokens);
    fill(
      element,
      h("h1", {}, root.split("/").at(-1)),
      h("p.lead", {}, tools.length > 0 && cost, prose("Save a script in `tools/`, and it shows here at once.")),
      agents.length > 0 && [h("h2.section", {}, "Agents"), h(".tiles", {}, agents.map(tile))],
      tools.length > 0 && [h("h2.section", {}, "Tools, by their cost in tokens"), toolTable(costliest)],
    );
  }

  return { element, refresh };
}

function tile({ name, summary, tools }) {
  const facts = h("span.hint", {}, count(tools.length, "tool"));
  return h("a.card.tile", { href: link("agent", name) }, h("span.key", {}, name), h("p", {}, prose(summary)), facts);
}

export function toolTable(tools) {
  if (!tools.length) return h("p.card.empty", {}, "It has no tools.");
  const most = Math.max(...tools.map((tool) => tool.tokens));
  const row = ({ label, name, summary, confirm, tokens }) =>
    h(
      "a.row",
      { href: link("tool", label) },
      h("span.key", {}, name),
      h("span.preview", {}, prose(summary)),
      h("span", {}, confirm && chip("asks", "warn")),
      h("meter", { value: tokens, max: most, "aria-hidden": "true" }),
      h("span.time", {}, tokens),
    );
  const rest = tools.length - MOST_ROWS;
  return h(".card.rows", {}, tools.slice(0, MOST_ROWS).map(row), rest > 0 && h("p.more", {}, `And ${count(rest, "other")}.`));
}
