// The list of tools and agents, and its search box.

import { byId, fill, h, link } from "./dom.js";

const [search, list, menu] = ["search", "list", "menu"].map(byId);
const MARKS = { bash: "sh", python: "py", javascript: "js", mcp: "mcp" };
const BATCH = 100;
let catalog = { tools: [], agents: [] };

/** Tools are listed a batch at a time, as the list is scrolled, so that a search costs the same in any crib. */
let unlisted = [];
const nearEnd = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && listMore(), { root: list, rootMargin: "600px" });

export function listCrib(newer) {
  const { scrollTop, childElementCount } = list;
  catalog = newer;
  show(Math.max(childElementCount, BATCH));
  list.scrollTop = scrollTop;
}

export function markCurrent() {
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  list.querySelector(`[href="${CSS.escape(location.hash || "#/")}"]`)?.setAttribute("aria-current", "page");
}

export function openMenu(isOpen) {
  menu.ariaExpanded = isOpen;
  document.body.classList.toggle("browsing", isOpen);
}

function show(size = BATCH) {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const has = (text) => words.every((word) => text.toLowerCase().includes(word));
  const matching = (items) => {
    const named = items.filter((item) => has(item.label ?? item.name));
    return [...new Set([...named, ...items.filter((item) => has(`${item.label ?? item.name} ${item.summary}`))])];
  };
  const functions = words.length ? catalog.agents.flatMap((agent) => agent.tools) : [];
  const agents = matching(catalog.agents).map(({ name, summary }) => entry(link("agent", name), name, summary));
  const tools = matching([...catalog.tools, ...functions]);
  const pages = [entry("#/", "Overview"), entry("#/calls", "Calls"), entry("#/check", "Check")];
  fill(
    list,
    !words.length && h(".pages", {}, pages),
    [title("Agents", agents), agents, title("Tools", tools)],
    words.length > 0 && !agents.length && !tools.length && h("p.empty", {}, "Nothing matches."),
  );
  unlisted = tools;
  listMore(size);
}

function listMore(size = BATCH) {
  for (const { label, summary, language } of unlisted.splice(0, size)) {
    list.append(entry(link("tool", label), label, summary, h(`span.mark.${language}`, { "aria-hidden": "true" }, MARKS[language])));
  }
  nearEnd.disconnect();
  if (unlisted.length) nearEnd.observe(list.lastChild);
  markCurrent();
}

// Arrow keys move through the list, so that Tab need not pass a thousand tools on its way to the form.
const entry = (href, name, title, mark) => h("a", { href, title, tabindex: title === undefined ? 0 : -1 }, h("span", {}, name), mark);
const title = (text, items) => items.length > 0 && h("h2", {}, text, h("span", {}, items.length.toLocaleString("en")));

byId("side").addEventListener("keydown", (event) => {
  const stops = [search, ...list.querySelectorAll("a")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[stops.indexOf(event.target) + step]?.focus();
  else if (event.key === "Enter" && event.target === search) stops[1]?.click();
  else return;
  event.preventDefault();
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select, dialog, dialog *")) return;
  event.preventDefault();
  openMenu(true);
  search.focus();
  search.select();
});

search.addEventListener("input", () => {
  show();
  list.scrollTop = 0;
});
list.addEventListener("click", ({ target }) => target.closest("a") && openMenu(false));
menu.addEventListener("click", () => openMenu(menu.ariaExpanded !== "true"));
