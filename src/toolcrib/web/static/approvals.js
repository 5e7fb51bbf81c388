// Questions, one at a time. Only a press of an Allow button is a yes.

import { diff } from "./code.js";
import { button, byId, fill, h } from "./dom.js";

/** So that a click or a key that was meant for something else cannot land on Allow. */
const ARMING_MS = 600;

const dialog = byId("question");
let waiting = [];

export function ask(question) {
  waiting.push(question);
  if (waiting.length === 1) show();
}

/** Take a question away, or with no ticket all of them. */
export function withdraw(ticket) {
  const shown = waiting[0];
  waiting = ticket ? waiting.filter((question) => question.ticket !== ticket) : [];
  if (waiting[0] !== shown) show();
}

function answer(ticket, answer) {
  ctx.request("answer", { ticket, answer }).catch(() => {}); // It was settled meanwhile, or the connection is lost.
  withdraw(ticket);
}

function show() {
  const [question] = waiting;
  document.title = document.title.replace(/^(Approve\? )?/, question ? "Approve? " : "");
  if (!question) return dialog.close();
  const { ticket, tool, asker, outside } = question;
  const refuse = button("", "Refuse", () => answer(ticket, "no"));
  const allow = (kind, text, said) => button(`${kind}.allow`, text, () => answer(ticket, said), { disabled: true });
  const pair = ([name, value]) => [h("dt.key", {}, name), h("dd", {}, h("pre.code", {}, value))];
  fill(
    dialog,
    h("h2", { id: "question-title" }, "Run ", h("span.mono", {}, tool), "?"),
    h("p.about", {}, asker === "app" ? "The app that you are serving wants to make this call." : "It runs only if you allow it."),
    h(
      ".asked",
      {},
      outside.map((path) => h("p.notice.warn", {}, "Outside the working folder, or protected: ", h("code", {}, path))),
      h("dl", {}, question.arguments.map(pair)),
      question.diff && [h("p.about", {}, "It would make this change:"), diff(question.diff)],
    ),
    h("footer", {}, question.offers_always && allow("quiet", "Always allow this tool", "always"), refuse, allow("primary", "Allow", "yes")),
  );
  if (!dialog.open) dialog.showModal();
  refuse.focus();
  arm();
}

let arming;

/** Again whenever the window comes forward, since an app can time its question for the click that brings it. */
function arm() {
  const set = (isDisabled) => dialog.querySelectorAll(".allow").forEach((one) => (one.disabled = isDisabled));
  set(true);
  clearTimeout(arming);
  arming = setTimeout(set, ARMING_MS, false);
}

addEventListener("focus", arm);
dialog.addEventListener("close", () => !dialog.open && waiting[0] && answer(waiting[0].ticket, "no"));
