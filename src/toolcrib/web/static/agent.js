// One agent: talk to it, search its documents, and see what it is made of.

import { chatPanel } from "./chat.js";
import { chip, count, failure, fill, h, loader, prose, tabs } from "./dom.js";
import { toolTable } from "./home.js";

export function agentView(name) {
  const [heading, body, tools, instructions] = [h("header.heading"), h(""), h(""), h(".card")];
  const [chat, documents] = [chatPanel(name), documentSearch(name)];
  let names = "";

  async function refresh() {
    let agent;
    try {
      agent = await ctx.request("agent", { name });
    } catch (error) {
      body.hidden = true;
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
    fill(instructions, h("pre.code", {}, agent.instructions ?? "Its _instructions function gives them."));
    chat.update(agent);
    const searchable = agent.documents.length ? { Documents: documents } : {};
    const panels = { Chat: chat.element, ...searchable, Tools: tools, Instructions: instructions };
    if (names !== String(Object.keys(panels))) fill(body, tabs(panels).element);
    names = String(Object.keys(panels));
    body.hidden = false;
  }

  return { element: h("", {}, heading, body), refresh };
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
  const top = h("header", {}, h("h2", {}, heading), h("code.place", {}, place), score && chip(`score ${score}`));
  return h("article.card", {}, top, h("pre.code", {}, text));
}
