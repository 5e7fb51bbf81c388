// Calls one function of a script, and leaves what it returns in $LLM_OUTPUT.value. Runs on Node, bun and deno.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { inspect, stripVTControlCharacters, types } = require("node:util");

const IS_NODE = !process.versions.bun && !process.versions.deno;
const GRACE_MS = 250;

const CLASSES = {
  BigInt,
  Map: (object) => new Map(Object.entries(object)),
  Set: (items) => new Set(items),
  URL: (text) => new URL(text),
  Date(text) {
    const date = new Date(text);
    // Date would roll 30 February over into March, and guess at "01/02/03".
    const day = new Date(text.slice(0, 10));
    if (isNaN(date) || isNaN(day) || !day.toISOString().startsWith(text.slice(0, 10)) || text.length < 10) {
      throw new Error("write it like 2030-01-31 or 2030-01-31T09:00:00Z");
    }
    return date;
  },
};

async function run(job) {
  const output = `${process.env.LLM_OUTPUT}.value`;
  let failed = false;
  const leave = (letter, content) => {
    if (failed) return;
    const isText = typeof content === "string";
    fs.writeFileSync(output, isText ? letter + content : Buffer.concat([Buffer.from(letter), Buffer.from(content)]));
  };
  const fail = (error) => {
    leave("e", explain(error, path.basename(job.file)));
    failed = true;
    process.exitCode = 1;
    exitSoon(/^(FSReq|CloseReq)/);
  };
  const stranded = () => fail(new Error(`${job.function} returned a promise that never settled`));
  process.on("uncaughtException", fail).on("unhandledRejection", fail).once("beforeExit", stranded);
  process.argv.length = 2;
  try {
    const given = revive(job.arguments, job.classes);
    const value = await call(await load(job), job, given);
    // With nothing returned, the work may go on in callbacks: the process ends when they do.
    if (value === undefined || value === null) return;
    leave(...(await encode(value)));
    exitSoon(/^(FSReq|CloseReq|ProcessWrap)/);
  } catch (error) {
    fail(error);
  } finally {
    process.off("beforeExit", stranded);
  }
}

function call(loaded, job, given) {
  const owner = [loaded, loaded.default].find((object) => typeof object?.[job.function] === "function");
  const target = owner?.[job.function] ?? (job.function === "run" && (loaded.default ?? loaded));
  if (typeof target !== "function") throw new Error(`${path.basename(job.file)} exports no function ${job.function}`);
  const named = (name) => (Object.hasOwn(given, name) ? given[name] : undefined);
  return target.apply(owner, job.positional?.map(named) ?? [given]);
}

/** Leave timers and sockets behind, but neither `work`, such as a file being written, nor unflushed output. */
function exitSoon(work) {
  setInterval(() => {
    const busy = IS_NODE && process.getActiveResourcesInfo().some((kind) => work.test(kind));
    if (!busy && !process.stdout.writableLength && !process.stderr.writableLength) process.exit();
  }, GRACE_MS).unref();
}

function revive(given, classes) {
  const top = { given };
  for (const [place, kind] of classes) {
    const keys = ["given", ...place];
    const key = keys.pop();
    const owner = keys.reduce((object, step) => object[step], top);
    try {
      owner[key] = CLASSES[kind](owner[key]);
    } catch (error) {
      throw new Error(`invalid arguments: ${place.join(".")} is not a valid ${kind}: ${error.message}`);
    }
  }
  return top.given;
}

/** A user's own file is CommonJS or an ES module by its syntax, whatever a package.json above it says. */
function load({ file, esm }) {
  if (IS_NODE) {
    const usual = Module._extensions[".js"];
    Module._extensions[".js"] = (module, name) =>
      /\.c?js$/.test(name) && !name.includes("/node_modules/")
        ? module._compile(fs.readFileSync(name, "utf8").replace(/^\uFEFF/, ""), name)
        : usual(module, name);
  }
  if (!esm) return require(file);
  if (IS_NODE) allowModules(file);
  return import(require("node:url").pathToFileURL(file).href);
}

/** Hooks cost an older Node a thread and 50 ms, so they are added only where it cannot tell an ES module itself. */
function allowModules(file) {
  const type = packageType(path.dirname(file));
  if (type === "module") return;
  if (Module.registerHooks) {
    Module.registerHooks({ load: bySyntax(fs, require("node:vm")) });
  } else if (type || !process.features.require_module || fs.readFileSync(file, "utf8").startsWith("\uFEFF#!")) {
    Module.register?.(`data:text/javascript,${encodeURIComponent(HOOKS)}`);
  }
  const { emitWarning } = process;
  process.emitWarning = (...warning) => warning[1]?.code === "MODULE_TYPELESS_PACKAGE_JSON" || emitWarning(...warning);
}

function packageType(folder) {
  const manifest = path.join(folder, "package.json");
  if (fs.existsSync(manifest)) return require(manifest).type;
  return folder === path.dirname(folder) ? undefined : packageType(path.dirname(folder));
}

// A load hook. Older Nodes run hooks in another thread, so it closes over nothing and travels as text.
const bySyntax = (fs, vm) => (url, context, next) => {
  if (!/^file:.*\.[jt]s$/.test(url) || url.includes("/node_modules/")) return next(url, context);
  const source = fs.readFileSync(new URL(url), "utf8").replace(/^\uFEFF/, "");
  if (url.endsWith(".ts")) {
    const format = process.features.typescript ? "module-typescript" : "module";
    return next(url, /^\s*(import|export)\s/m.test(source) ? { ...context, format } : context);
  }
  try {
    vm.compileFunction(source.replace(/^#!/, "//"));
    return next(url, context);
  } catch {
    return { format: "module", source, shortCircuit: true };
  }
};
const HOOKS = `import fs from "node:fs"; import vm from "node:vm"; export const load = (${bySyntax})(fs, vm);`;

async function encode(value) {
  if (typeof value === "string") return ["t", value];
  if (ArrayBuffer.isView(value) && value.BYTES_PER_ELEMENT === 1) return ["b", value];
  if (types.isAnyArrayBuffer(value)) return ["b", value];
  if (value instanceof Error) throw value;
  if (typeof value.arrayBuffer === "function") return ["b", await value.arrayBuffer()];
  if (value[Symbol.asyncIterator]) {
    const items = [];
    for await (const item of value) items.push(item);
    return items.length && items.every(Buffer.isBuffer) ? ["b", Buffer.concat(items)] : encode(items);
  }
  // JSON.stringify has no way to write a BigInt bare, so each goes in as marked text and loses its quotes after.
  const mark = `bigint${Math.random().toString(36).slice(2)}:`;
  const json = JSON.stringify(value, (_, item) => (typeof item === "bigint" ? mark + item : plain(item)));
  if (json === undefined) throw new Error(`the tool returned a ${typeof value}, which cannot be written as JSON`);
  return ["j", json.includes(mark) ? json.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1") : json];
}

/** What JSON.stringify would write as {} or null, in a form that keeps what it holds. */
function plain(item) {
  if (typeof item === "number") return Number.isFinite(item) ? item : String(item);
  if (typeof item !== "object" || item === null || Array.isArray(item)) return item;
  if (types.isMap(item) && [...item.keys()].every((key) => typeof key === "string")) return Object.fromEntries(item);
  if (types.isPromise(item)) throw new Error("the result holds a promise that was not awaited");
  if (item instanceof Error || item instanceof RegExp) return String(item);
  return item[Symbol.iterator] ? [...item] : item;
}

/** The message, its causes, and the line of the script. A stack would cost a model tokens and tell it nothing more. */
function explain(error, script) {
  const messages = [];
  for (let cause = error; cause !== undefined && messages.length < 4; cause = cause?.cause ?? cause?.errors?.[0]) {
    const name = cause instanceof Error && cause.name !== "Error" ? cause.name : "";
    const text = typeof cause === "string" ? cause : (cause?.message ?? inspect(cause));
    messages.push([name, String(text).split("\nRequire stack:")[0]].filter(Boolean).join(": "));
  }
  const line = String(error?.stack).split(`/${script}:`)[1]?.match(/^\d+/);
  const message = stripVTControlCharacters(messages.filter(Boolean).join(": ")) || "the tool failed";
  return line ? `${message} (${script}:${line})` : message;
}

exports.run = run;

if (require.main === module) run(JSON.parse(fs.readFileSync(process.argv[2], "utf8")));
