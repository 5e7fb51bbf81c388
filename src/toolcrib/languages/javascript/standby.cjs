// A Node started ahead of its one call. It waits on stdin for the job, as runtime/spares.py describes.
"use strict";

const fs = require("node:fs");
const { run } = require("./launcher.cjs");

/** WebAssembly is compiled as it is reached, so this uses the common parts of the language. */
const SAMPLE = `
  import a from "a";
  interface B { c?: string[]; d: Record<string, 1 | "e"> }
  /** F. */
  export async function f({ c }: B, g: number = 1): Promise<string> {
    const h = [{ g }].map((i) => i.g * 2);
    for (const j of h) if (!j) throw new Error("k");
    return \`\${await a(c)}\` as string;
  }`;

function readOrder() {
  const buffer = Buffer.alloc(1 << 16);
  let size = 0;
  while (!buffer.subarray(0, size).includes("\n")) {
    const count = fs.readSync(0, buffer, size, buffer.length - size, null);
    if (!count) process.exit();
    size += count;
  }
  return JSON.parse(buffer.toString("utf8", 1, size));
}

/** Node takes milliseconds to exit. Unless there may be children to see to, the call need not wait for that. */
function reportExitEarly() {
  const { emit } = process;
  const channel = Number(process.env.TOOLCRIB_CHANNEL);
  process.emit = function (event, ...rest) {
    const result = emit.call(this, event, ...rest);
    if (event === "exit" && !process.moduleLoadList.some((name) => /child_process|worker_threads/.test(name))) {
      fs.writeSync(channel, `{"op":"exit","status":${Number(process.exitCode ?? 0) & 255}}\n`);
    }
    return result;
  };
}

/** Node loads its type stripper and its loader of ES modules at their first use, which takes longer than a call. */
async function warmUp(needs) {
  const mode = process.features.typescript;
  if (needs.includes("types")) require("node:module").stripTypeScriptTypes?.(SAMPLE, { mode });
  if (needs.includes("modules")) await import("data:text/javascript,export default 0");
}

function serve() {
  const modified = fs.statSync(process.execPath, { bigint: true }).mtimeNs;
  fs.writeSync(0, `{"forks":false,"watch":{${JSON.stringify(process.execPath)}:${modified}}}\n`);
  const order = readOrder();
  fs.closeSync(0);
  fs.openSync(order.stdin, "r"); // It takes the lowest free number, which is 0.
  Object.assign(process.env, order.env);
  process.argv.splice(1, Infinity, require.resolve("./launcher.cjs"), order.job);
  reportExitEarly();
  run(JSON.parse(fs.readFileSync(order.job, "utf8")));
}

warmUp(process.argv.slice(2)).then(() => setImmediate(serve));
