// @meta confirm
// @meta no-secrets
// @meta timeout 600

import { readSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

/** One request on the call's channel. It blocks, so replies cannot be mixed up. */
function ask(request) {
  if (!process.env.TOOLCRIB_CHANNEL) throw new Error("ctx cannot be reached from a container");
  const channel = Number(process.env.TOOLCRIB_CHANNEL);
  writeFileSync(channel, JSON.stringify(request) + "\n");
  const pieces = [];
  do {
    const piece = Buffer.alloc(1 << 16);
    pieces.push(piece.subarray(0, readSync(channel, piece)));
  } while (pieces.at(-1).length && pieces.at(-1).at(-1) !== 10);
  const reply = JSON.parse(Buffer.concat(pieces));
  if (reply.error || reply.ok === false) throw new Error(reply.error ?? reply.text);
  return reply.text;
}

const ctx = {
  exec: async (tool, args = {}) => ask({ op: "call", tool, arguments: args }),
  file2run: async ({ user, system, model }, variables = {}) => ask({ op: "model", user, system, model, variables }),
};

/**
 * Run JavaScript that can call this conversation's tools, and a model, in loops and conditions.
 *
 * `await ctx.exec("tool", {parameter: value})` gives a tool's result as text, and throws if the tool fails.
 * `await ctx.file2run({user: "...", system: "..."})` gives a model's reply, which has no tools and sees nothing else.
 * You get back what the code prints, and what it returns.
 *
 * @param {object} args
 * @param {string} args.text The body of an async function.
 */
export async function run({ text }) {
  const AsyncFunction = (async () => {}).constructor;
  const value = await new AsyncFunction("ctx", "require", text)(ctx, createRequire(`${process.cwd()}/`));
  if (value !== undefined) console.log(typeof value === "string" ? value : JSON.stringify(value));
}
