// The workbench: which view is shown, and keeping it in step with the server.

import { agentView } from "./agent.js";
import { ask, withdraw } from "./approvals.js";
import { callsView } from "./calls.js";
import { byId, fill, h, prose } from "./dom.js";
import { homeView } from "./home.js";
import { problemList, problemsView } from "./problems.js";
import { listCrib, markCurrent } from "./sidebar.js";
import { toolView } from "./tool.js";

const VIEWS = { tool: toolView, agent: agentView, calls: callsView, check: problemsView };
const main = document.querySelector("main");

/** Each view that has been opened, by its address: a form, a result or a chat is still there on coming back. */
const opened = new Map();
let catalog, view;

function show() {
  const [, kind, name = ""] = /^#\/(tool|agent|calls|check)(?:\/((?:[\w.-]|%3A|:)+))?$/.exec(location.hash) ?? [];
  const label = decodeURIComponent(name);
  const address = `${kind}/${label}`;
  if (!opened.has(address)) opened.set(address, kind ? VIEWS[kind](label) : homeView(() => catalog));
  if (view !== opened.get(address)) {
    view = opened.get(address);
    fill(byId("view"), view.element);
    main.scrollTop = 0;
    document.title = [label || kind, "toolcrib"].filter(Boolean).join(" · ");
  }
  markCurrent();
  view.refresh();
}

async function built() {
  catalog = await ctx.request("catalog", {});
  const { root, app, errors } = catalog;
  byId("root").textContent = root;
  byId("app").hidden = !app;
  // Under the name that this page was reached by, and only on a click, so that the app's key is not left on show.
  byId("app").onclick = () => open(Object.assign(new URL(app), { hostname: location.hostname }), "_blank", "noreferrer");
  byId("errors").hidden = !errors.length;
  fill(byId("errors"), h("h2", {}, "The build failed, so the last good one is still served"), problemList(errors));
  listCrib(catalog);
  show();
}

const HANDLERS = {
  built,
  logged: () => view?.onLogged?.(),
  question: ask,
  settled: ({ ticket }) => withdraw(ticket),
};

async function watch() {
  const onEvent = (event) => {
    byId("offline").hidden = true;
    HANDLERS[event.event](event);
  };
  const error = await ctx.request("watch", {}, { onEvent }).catch((error) => error);
  withdraw();
  fill(byId("offline"), prose(error.message)).hidden = false;
  setTimeout(watch, 1000);
}

function setTheme(theme) {
  document.documentElement.style.colorScheme = theme;
}

byId("theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = document.documentElement.style.colorScheme ? "" : { dark: "light", light: "dark" }[system];
  localStorage.setItem("toolcrib.theme", theme);
  setTheme(theme);
};

addEventListener("hashchange", () => {
  if (catalog) show();
  main.focus();
});
setTheme(localStorage.getItem("toolcrib.theme"));
watch();
