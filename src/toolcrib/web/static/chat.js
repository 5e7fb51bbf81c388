// A streamed conversation with an agent. It lasts as long as the page does.

import { json, markdown } from "./code.js";
import { button, chip, duration, failure, fill, follow, h } from "./dom.js";
import { variableFields } from "./form.js";
import { outcome, resultBody } from "./result.js";

export function chatPanel(agent) {
  const [starters, settings] = [h(".starters"), h(".body")];
  const messages = h(".messages", { role: "log", "aria-label": "Conversation" }, starters);
  const input = h("textarea", { rows: 1, placeholder: `Message ${agent}`, "aria-label": "Message", onkeydown });
  const model = h("input", { placeholder: "your default model", "aria-label": "Model", spellcheck: "false" });
  const send = h("button.primary", {}, "Send");
  const stop = button("", "Stop", () => turn.abort(), { hidden: true });
  let [variables, turn, isFirst] = [null, null, true];

  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  }

  async function say(text) {
    if (turn || !text.trim()) return;
    const { signal } = (turn = new AbortController());
    const reply = h(".reply", { "aria-busy": "true" });
    const args = { agent, text, model: model.value.trim(), variables: variables.read(), is_first: isFirst };
    starters.remove();
    messages.append(h("p.said", {}, text), reply);
    messages.scrollTop = messages.scrollHeight;
    [input.value, isFirst, send.hidden, stop.hidden] = ["", false, true, false];
    const show = replyWriter(reply);
    const onEvent = (event) => {
      follow(messages);
      show(event);
    };
    try {
      await ctx.request("chat", args, { signal, onEvent });
    } catch (error) {
      if (!reply.firstChild && !signal.aborted) input.value ||= text;
      reply.querySelectorAll(".busy").forEach((running) => running.replaceWith(outcome("cancelled")));
      follow(messages);
      reply.append(signal.aborted ? h("p.hint", {}, "Stopped.") : failure(error));
    }
    [turn, reply.ariaBusy, send.hidden, stop.hidden] = [null, false, false, true];
  }

  function restart() {
    turn?.abort();
    isFirst = true;
    fill(messages, starters);
    input.focus();
  }

  function update(about) {
    variables = variableFields(about.variables, variables?.read());
    fill(settings, variables.element);
    drawer.hidden = !about.variables.length;
    drawer.open ||= about.variables.some((variable) => variable.default === null);
    const offers = about.starters.map((text) => button("", text, () => say(text)));
    fill(starters, h("p.empty", {}, `Ask ${agent} something. Each call that it makes shows here.`), offers);
  }

  function onsubmit(event) {
    event.preventDefault();
    say(input.value);
  }

  const composer = h("form.composer", { onsubmit }, input, send, stop);
  const drawer = h("details", {}, h("summary", {}, "Variables"), settings);
  const top = h("header", {}, h("label.model", {}, "Model", model), button("quiet", "New chat", restart));
  return { element: h("section.card.chat", {}, top, drawer, messages, composer), update, variables: () => variables.read() };
}

function replyWriter(reply) {
  const unanswered = [];
  let words, thought;
  const handlers = {
    thought({ text }) {
      if (!thought) reply.append(h("details.thought", {}, h("summary", {}, "Thinking"), (thought = h("p", {}, new Text()))));
      thought.firstChild.appendData(text);
    },
    text({ text }) {
      if (!words) reply.append((words = h(".words.streaming", {}, new Text())));
      words.firstChild.appendData(text);
    },
    reply({ text, markdown: tree }) {
      words?.remove();
      if (text) reply.append(h(".words", {}, tree.map(markdown)));
      words = thought = null;
    },
    call({ name, arguments: args }) {
      const status = h("span.status", {}, chip("running", "busy"));
      const summary = h("summary", {}, h("span.key", {}, name), h("span.preview", {}, args.slice(0, 200)), status);
      const card = h("details.card.call", {}, summary, json(args.slice(0, 100_000)));
      unanswered.push({ card, status });
      reply.append(card);
    },
    result(result) {
      const { card, status } = unanswered.shift();
      fill(status, outcome(result.outcome), h("span.time", {}, duration(result.ms)));
      card.append(h(".result", {}, resultBody(result)));
      card.open ||= result.attachments.length > 0;
    },
  };
  return (event) => handlers[event.event]?.(event);
}
