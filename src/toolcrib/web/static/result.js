// A call's result, and a call under way.

import { json } from "./code.js";
import { button, chip, copier, count, duration, failure, fill, follow, h } from "./dom.js";

const LONGEST = 100_000;

export const outcome = (name) => chip(name, name === "ok" ? "good" : ["refused", "cancelled"].includes(name) ? "warn" : "bad");

export function resultBody(result) {
  if (result.outcome !== "ok") {
    const { error, output } = JSON.parse(result.text);
    return [plain(error, "error"), output && plain(output)];
  }
  const isShort = result.text.length <= LONGEST;
  const cap = result.cap && h("p.notice.warn", {}, `A model gets only ${count(result.cap, "character")}: the head and the tail.`);
  return [cap, result.attachments.map(attachment), result.is_json && isShort ? json(result.text) : plain(result.text)];
}

function plain(text, kind = "") {
  const rest = text.length - LONGEST;
  return [
    h(`pre.code.${kind}`, { tabindex: 0 }, text.slice(0, LONGEST)),
    rest > 0 && h("p.more", {}, `${count(rest, "more character")}. `, saver("result.txt", () => text)),
  ];
}

function attachment({ media_type, base64 }) {
  if (media_type.startsWith("image/")) return h("img", { src: `data:${media_type};base64,${base64}`, alt: "The result" });
  return h("p.more", {}, `${media_type} `, saver("result", () => Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))));
}

function saver(name, content) {
  return button("small", "Download", () => {
    // Never under its own type: opened as a page, it would have this origin.
    const href = URL.createObjectURL(new Blob([content()], { type: "application/octet-stream" }));
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

/** A card that makes one call at a time, and shows what it prints and then its result. */
export function resultCard(invitation) {
  const element = h("section.card.result", { "aria-label": "Result" }, h("p.empty", {}, invitation));
  const status = h("span.status", { role: "status" });
  let isRunning = false;

  async function run(op, args) {
    if (isRunning) return;
    isRunning = true;
    const stopper = new AbortController();
    const streams = { 1: "", 2: "" };
    const [printed, running] = [h("pre.code.printed"), chip("running", "busy")];
    const show = (more, ...body) => fill(element, h("header", {}, h("h2", {}, "Result"), status, more), body);

    function onEvent({ event, stream, text }) {
      if (event !== "printed") return fill(status, event === "waiting" ? chip("waiting for approval", "warn") : running);
      streams[stream] += text;
      follow(printed);
      printed.textContent = (printed.textContent + text).slice(-LONGEST / 10);
    }

    fill(status, running);
    show(button("quiet", "Stop", () => stopper.abort()), printed);
    element.scrollIntoView({ block: "nearest" });
    try {
      const result = await ctx.request(op, args, { signal: stopper.signal, onEvent });
      const aside = [streams[1].trim() === result.text.trim() ? "" : streams[1], streams[2]].join("");
      const also = result.outcome === "ok" && aside && h("details", {}, h("summary", {}, "It also printed"), plain(aside));
      fill(status, outcome(result.outcome), h("span.time", {}, duration(result.ms)));
      show(copier(result.text), resultBody(result), also);
    } catch (error) {
      fill(status, outcome(stopper.signal.aborted ? "cancelled" : "failed"));
      show(null, printed, !stopper.signal.aborted && failure(error));
    }
    // Below the form, on a narrow screen, only its top was in view.
    if (element.getBoundingClientRect().top < innerHeight) element.scrollIntoView({ block: "nearest" });
    isRunning = false;
  }

  return { element, run };
}
