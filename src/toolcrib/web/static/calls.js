// The call log, from every front end. The server filters and sums it, so the page holds one screenful.

import { json } from "./code.js";
import { button, count, duration, failure, fill, h, link } from "./dom.js";
import { outcome, resultCard } from "./result.js";

const MOMENT = new Intl.DateTimeFormat(undefined, {
  ...{ month: "short", day: "numeric" },
  ...{ hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" },
});
const moment = (time) => MOMENT.format(new Date(time));

export function callsView() {
  const [overview, body, range] = [h("", {}, h("p.card.empty", {}, "Reading the log…")), h("tbody"), h("span.hint")];
  const tool = h("input", { type: "search", placeholder: "Filter by tool", "aria-label": "Filter by tool" });
  const failed = h("input", { type: "checkbox" });
  const newer = button("small", "Newer", () => turnTo(skip - size));
  const older = button("small", "Older", () => turnTo(skip + size));
  let [skip, size, rows, isLoading, isStale] = [0, 0, new Map(), false, false];

  function turnTo(start) {
    skip = Math.max(start, 0);
    refresh();
  }

  /** One request at a time, however fast the log grows or a filter is typed. */
  async function refresh() {
    isStale = isLoading;
    if (isLoading) return;
    isLoading = true;
    const asked = ctx.request("log", { tool: tool.value.trim(), failed: failed.checked, skip });
    await asked.then(show, (error) => fill(overview, failure(error)));
    isLoading = false;
    if (isStale) refresh();
  }

  function show({ calls, all, bars, page_size }) {
    size = page_size;
    newer.disabled = skip === 0;
    older.disabled = skip + size >= (all?.calls ?? 0);
    range.textContent = calls.length ? `${skip + 1}–${skip + calls.length} of ${all.calls.toLocaleString("en")}` : "";
    fill(overview, all ? h("section.card.overview", {}, figures(all), chart(bars)) : h("p.card.empty", {}, "No calls."));
    table.hidden = !calls.length;
    // A row is kept while its call is listed, so one that is open, or replaying, stays so.
    const focused = body.contains(document.activeElement) && document.activeElement;
    rows = new Map(calls.map((call) => [call.id, rows.get(call.id) ?? row(call)]));
    fill(body, [...rows.values()]);
    if (focused) focused.focus({ preventScroll: true });
  }

  const titles = ["Time", "Tool", "Arguments", "From", "Outcome", "Took"].map((title) => h("th", {}, title));
  const table = h("table.card.calls", { hidden: true }, h("thead", {}, h("tr", {}, titles)), body);
  const filters = h(".filters", { oninput: () => turnTo(0) }, tool, h("label", {}, failed, "Only failures"));
  const element = h(
    "",
    {},
    h("h1", {}, "Calls"),
    h("p.lead", {}, "Each call of this crib's tools, whichever client made it."),
    h(".stack", {}, overview, h(".toolbar", {}, filters, range, newer, older), table),
  );
  return { element, refresh, onLogged: refresh };
}

function figures(all) {
  const figure = (name, value) => h("", {}, h("dt", {}, name), h("dd", {}, value));
  return h(
    "dl.figures",
    {},
    figure("Calls", all.calls.toLocaleString("en")),
    figure("Not ok", all.failed.toLocaleString("en")),
    figure("Median", duration(all.median_ms)),
    figure("95th percentile", duration(all.p95_ms)),
  );
}

/** On a logarithmic scale, since one crib's calls take from a millisecond to minutes. */
function chart(bars) {
  const decades = Math.max(Math.ceil(Math.log10(Math.max(...bars.map((bar) => bar.p95_ms), 1))), 1);
  const raised = (element, ms) => {
    element.style.setProperty("--height", `${(Math.log10(Math.max(ms, 1)) / decades) * 100}%`);
    return element;
  };
  const rule = (_, n) => raised(h(".rule", {}, duration(10 ** n).replace(".0", "")), 10 ** n);
  const column = ({ time, calls, failed, median_ms, p95_ms }) => {
    const title = `${moment(time)}: ${count(calls, "call")}, median ${duration(median_ms)}, ${failed} not ok`;
    const kind = failed * 2 >= calls ? "failing" : "";
    return h(`.bar.${kind}`, { title }, raised(h(".p95"), p95_ms), raised(h(".median"), median_ms));
  };
  const plot = h(".plot", {}, Array.from({ length: decades + 1 }, rule), bars.map(column));
  const caption = bars[0].calls > 1 || bars.at(-1).calls > 1 ? "median, and paler the 95th percentile" : "a bar a call";
  return h("figure.chart", {}, plot, h("figcaption", {}, `Latency, oldest first: ${caption}`));
}

function row(call) {
  const cell = h("td", { colspan: 6 });
  const detail = h("tr.detail", { hidden: true }, cell);
  const opener = h("button.opener", { type: "button", "aria-expanded": "false" }, call.tool);

  async function onclick() {
    detail.hidden = !detail.hidden;
    opener.ariaExpanded = !detail.hidden;
    if (!cell.firstChild) fill(cell, await ctx.request("entry", { id: call.id }).then(entryCards, failure));
  }

  const cells = [moment(call.time), opener, call.arguments, call.front_end, outcome(call.outcome), duration(call.ms)];
  return [h("tr", { onclick }, cells.map((content) => h("td", {}, content))), detail];
}

function entryCards(entry) {
  const result = resultCard("Results are not logged. Replay the call to see what it gives now.");
  const given = h(
    "section.card",
    {},
    h("header", {}, h("h2", {}, "Arguments"), h("a.button.quiet", { href: link("tool", entry.tool) }, "Open the tool")),
    json(entry.arguments),
    entry.error && h("pre.code.error", {}, entry.error),
    h(
      "footer",
      {},
      button("primary", "Replay", () => result.run("replay", { id: entry.id })),
      h("span.hint", {}, `in ${entry.folder}`),
    ),
  );
  return h(".split", {}, given, result.element);
}
