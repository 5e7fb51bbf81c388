// One tool: try it, see what a model is told of it, and read it.

import { json, numbered } from "./code.js";
import { button, chip, copier, count, failure, fill, h, link, loader, prose, tabs } from "./dom.js";
import { fields, parse, variableFields } from "./form.js";
import { findingsPanel } from "./problems.js";
import { resultCard } from "./result.js";

const LANGUAGES = { bash: "Bash", python: "Python", javascript: "JavaScript", mcp: "MCP server", search: "Documents" };

export function toolView(label) {
  const [heading, declaration, source] = [h("header.heading"), h(""), h("")];
  const result = resultCard("Run it to see the result.");
  const form = argumentForm((args, variables) => result.run("call", { label, arguments: args, variables }));
  let tool, dialect = "openai";

  const showSource = loader(source, async () => {
    if (!tool.has_source) return h("p.card.empty", {}, `It is no script: it comes from ${tool.path}.`);
    const lines = await ctx.request("source", { label });
    const spans = lines.map((pieces, n) => [n + 1, pieces.map(([kind, text]) => (kind ? h(`span.${kind}`, {}, text) : text))]);
    return h(".card", {}, h("header", {}, h("code.place", {}, tool.path)), numbered(spans, tool.agent && tool.line));
  });
  const check = findingsPanel(({ path }) => path === tool.path, (found) => panels.badge("Check", found));
  const panels = tabs(
    { Try: h(".split", {}, form.element, result.element), Declaration: declaration, Source: source, Check: check.element },
    (name) => name === "Source" && showSource(),
  );

  function showDeclaration() {
    const pick = (name) => () => {
      dialect = name;
      showDeclaration();
      declaration.querySelector("[aria-pressed=true]").focus();
    };
    const names = Object.keys(tool.declarations);
    const choices = names.map((name) => button("quiet", name, pick(name), { "aria-pressed": String(name === dialect) }));
    const text = tool.declarations[dialect];
    fill(declaration, h(".card", {}, h("header", {}, h(".choices", {}, choices), copier(text)), json(text)));
  }

  async function refresh() {
    try {
      tool = await ctx.request("tool", { label });
    } catch (error) {
      panels.element.hidden = true;
      return fill(heading, h("h1.mono", {}, label), failure(error));
    }
    panels.element.hidden = false;
    fill(heading, about(tool));
    form.update(tool);
    showDeclaration();
    check.refresh();
    if (panels.current === "Source") showSource();
  }

  panels.element.hidden = true;
  return { element: h("", {}, heading, panels.element), refresh };
}

function about(tool) {
  const agent = tool.agent && h("a", { href: link("agent", tool.agent) }, `${tool.agent}:`);
  return [
    h("h1.mono", {}, agent, tool.name),
    h("p.lead", {}, prose(tool.description)),
    h(
      "p.facts",
      {},
      h(`span.chip.language.${tool.language}`, {}, LANGUAGES[tool.language] ?? tool.language),
      h("span.chip", { title: "What its declaration adds to every prompt" }, `≈ ${count(tool.tokens, "token")}`),
      tool.confirm && chip("asks before it runs", "warn"),
      tool.read_only && chip("read-only", "good"),
      tool.paths.length > 0 && chip("asks outside the working folder"),
      tool.needs.map((name) => chip(`needs ${name}`)),
      Object.entries(tool.bound).map(([name, value]) => chip(`${name} = ${JSON.stringify(value)}`)),
      h("code.place", {}, `${tool.path}:${tool.line}`),
    ),
  ];
}

/** It keeps what has been typed when the script is saved, and can be switched to plain JSON. */
function argumentForm(run) {
  const [body, extras, agent] = [h(".body"), h(".choices"), h("")];
  let tool, shape, control, variables, isRaw = false;

  function show(text) {
    const area = h("textarea.raw", { "aria-label": "Arguments as JSON", spellcheck: "false", rows: 6 }, text);
    try {
      control = isRaw ? { element: area, read: () => area.value } : fields(tool.parameters, parse(text));
    } catch {
      isRaw = true;
      return show(text);
    }
    const hasNone = !isRaw && !control.element.children.length;
    fill(body, hasNone ? h("p.about", {}, "It takes no arguments.") : control.element);
    const examples = tool.examples.map((example, n) =>
      button("quiet", tool.examples.length > 1 ? `Example ${n + 1}` : "Example", () => show(JSON.stringify(example))),
    );
    toggle.ariaPressed = isRaw;
    fill(extras, examples);
  }

  function update(newer) {
    tool = newer;
    const before = shape;
    shape = JSON.stringify([tool.parameters, tool.examples, tool.variables]);
    if (shape === before) return;
    show(control?.read() ?? "{}");
    variables = variableFields(tool.variables, variables?.read());
    const summary = h("summary", {}, "The agent's variables");
    fill(agent, tool.variables.length > 0 && h("details", {}, summary, h(".body", {}, variables.element)));
  }

  function onsubmit(event) {
    event.preventDefault();
    run(control.read(), variables.read());
  }

  const toggle = button("quiet", "JSON", () => {
    isRaw = !isRaw;
    show(control.read());
  });
  const onkeydown = ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && element.requestSubmit();
  const element = h(
    "form.card",
    { onsubmit, onkeydown, "aria-label": "Arguments" },
    h("header", {}, h("h2", {}, "Arguments"), extras, toggle),
    body,
    agent,
    h("footer", {}, h("button.primary", {}, "Run"), h("span.hint", {}, h("kbd", {}, "Ctrl"), " ", h("kbd", {}, "Enter"))),
  );
  return { element, update };
}
