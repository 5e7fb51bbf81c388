// One agent: talk to it, search its documents, and see what it is made of.

import { chatPanel } from "./chat.js";
import { chip, count, failure, fill, h, loader, prose, tabs } from "./dom.js";
import { toolTable } from "./home.js";
import { findingsPanel } from "./problems.js";

export function agentView(name) {
  const [heading, documents, tools, instructions] = [h("header.heading"), h(""), h(""), h("")];
  const [chat, search] = [chatPanel(name), documentSearch(name)];
  const check = findingsPanel(({ path }) => path?.startsWith(`${agent.path}/`), (found) => panels.badge("Check", found));
  const showInstructions = loader(instructions, async () => {
    const text = await ctx.request("instructions", { name, variables: chat.variables() });
    return text ? h("pre.card.code", {}, text) : h("p.card.empty", {}, "It has no instructions.");
  });
  const panels = tabs(
    { Chat: chat.element, Documents: documents, Tools: tools, Instructions: instructions, Check: check.element },
    (tab) => tab === "Instructions" && showInstructions(),
  );
  let agent;

  async function refresh() {
    try {
      agent = await ctx.request("agent", { name });
    } catch (error) {
      panels.element.hidden = true;
      return fill(heading, h("h1.mono", {}, name), failure(error));
    }
    const tokens = agent.tools.reduce((sum, tool) => sum + tool.tokens, 0);
    const facts = [chip("Agent"), chip(`${count(agent.tools.length, "tool")}, ≈ ${count(tokens, "token")}`)];
    fill(
      heading,
      h("h1.mono", {}, name),
      h("p.lead", {}, prose(agent.description)),
      h("p.facts", {}, facts, h("code.place", {}, agent.path)),
    );
    fill(tools, toolTable(agent.tools));
    const none = h("p.card.empty", {}, prose("It has none. List some under `documents` in its `index.yaml`."));
    if (!(agent.has_documents && search.parentNode)) fill(documents, agent.has_documents ? search : none);
    chat.update(agent);
    check.refresh();
    if (panels.current === "Instructions") showInstructions();
    panels.element.hidden = false;
  }

  panels.element.hidden = true;
  return { element: h("", {}, heading, panels.element), refresh };
}

/** Through the agent's own function, so that these are the passages that its model would get. */
function documentSearch(agent) {
  const query = h("input", { type: "search", placeholder: "A question, or some words", "aria-label": "Search the documents" });
  const hits = h(".stack", { role: "status" });
  const search = loader(hits, async () => {
    const args = JSON.stringify({ query: query.value });
    const result = await ctx.request("call", { label: `${agent}:search_documents`, arguments: args, variables: {} });
    const found = result.is_json || result.outcome !== "ok" ? JSON.parse(result.text) : null;
    if (result.outcome !== "ok") throw new Error(found.error);
    // An agent may have a search_documents of its own, which gives what it likes.
    if (!found?.every?.((hit) => hit?.source && hit.text)) return h("pre.card.code", {}, result.text);
    return found.length ? found.map(passage) : h("p.card.empty", {}, "No passage matches.");
  });

  function onsubmit(event) {
    event.preventDefault();
    search();
  }

  return h(".stack", {}, h("form.composer", { onsubmit }, query, h("button.primary", {}, "Search")), hits);
}

function passage({ source, line, page, heading, text, score }) {
  const place = source + (line ? `:${line}` : page ? `, page ${page}` : "");
  const top = h("header", {}, h("h2", {}, heading), h("code.place", {}, place), score > 0 && chip(`score ${Number(score).toFixed(2)}`));
  return h("article.card.passage", {}, top, h("pre.code", {}, text));
}
