// A form made from a JSON Schema. A control is `{element, read}`, and `read` gives JSON text, so that numbers keep
// their digits, or undefined for a value that is left out.

import { button, fill, h, newId, prose } from "./dom.js";

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;
const BOUNDS = { minimum: "≥", exclusiveMinimum: ">", maximum: "≤", exclusiveMaximum: "<" };

/** A number that would lose digits as a JavaScript number. */
class Digits {
  constructor(text) {
    this.text = text;
  }

  toJSON() {
    return JSON.rawJSON(this.text);
  }
}

export function parse(text) {
  const isLarge = (value) => typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return JSON.parse(text, (_, value, context) => (context && isLarge(value) ? new Digits(context.source) : value));
}

/** The fields of an object. */
export function fields(schema, values) {
  const rows = Object.entries(schema.properties ?? {}).map(([name, part]) => {
    const value = values && Object.hasOwn(values, name) ? values[name] : undefined;
    return field(name, part, value, schema.required?.includes(name));
  });
  return {
    element: h(".fields", {}, rows.map((row) => row.element)),
    read: () => `{${rows.flatMap((row) => row.read() ?? []).join(", ")}}`,
  };
}

/** An agent's variables. Only those that are filled in are given. */
export function variableFields(variables, values) {
  const properties = variables.map(({ name, ...about }) => [name, { type: "string", ...about }]);
  const { element, read } = fields({ properties: Object.fromEntries(properties) }, values);
  return { element, read: () => JSON.parse(read()) };
}

function field(name, schema, value, isRequired) {
  const [label, about] = [newId(), newId()];
  const { element, read } = control(schema, value, isRequired, { "aria-labelledby": label, "aria-describedby": about });
  const focus = () => element.parentElement.querySelector("input, select, textarea, button").focus();
  const heading = h(
    ".label",
    {},
    h("span.key", { id: label, onclick: focus }, name),
    h("span.kind", {}, kind(schema)),
    isRequired && h("span.required", {}, "required"),
  );
  return {
    element: h(".field", {}, heading, h("p.about", { id: about }, prose(schema.description ?? "")), element),
    read: (text = read()) => text && `${JSON.stringify(name)}: ${text}`,
  };
}

function kind(schema) {
  const bounds = Object.entries(BOUNDS).flatMap(([key, sign]) => (key in Object(schema) ? `${sign} ${schema[key]}` : []));
  if (schema.type === "array" && schema.items?.type) return `${schema.items.type}[]`;
  const types = schema.type ?? (schema.anyOf ?? schema.oneOf)?.map(kind) ?? "any";
  return [[types].flat().join(" | "), schema.format, ...bounds].filter(Boolean).join(", ");
}

function control(schema, value, isRequired, aria) {
  const hint = schema.default == null ? null : `default: ${shown(schema.default)}`;
  const given = { schema, value, isRequired, aria, hint };
  if (schema.enum) return choice(schema.enum, given);
  if (schema.const !== undefined) return choice([schema.const], given);
  if (Array.isArray(schema.type)) return union(schema.type.map((type) => ({ ...schema, type, title: type })), given);
  if (schema.type === "boolean") return choice([true, false], given);
  if (schema.type === "null") return { element: h(""), read: () => "null" };
  if (schema.anyOf ?? schema.oneOf) return union(schema.anyOf ?? schema.oneOf, given);
  if (schema.type === "string") return typed(given, shown(value), JSON.stringify);
  if (schema.type === "integer" || schema.type === "number") return number(given);
  if (schema.type === "array" && !schema.prefixItems) return list(given);
  if (schema.type === "object" && Object.keys(schema.properties ?? {}).length) return group(given);
  return typed({ ...given, hint: hint ?? "JSON" }, JSON.stringify(value), asJson);
}

const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** What is not JSON goes as a string, and the call says what is wrong with it. */
function asJson(text) {
  try {
    JSON.parse(text);
    return text;
  } catch {
    return JSON.stringify(text);
  }
}

function typed({ isRequired, aria, hint }, text, encode) {
  const element = h("textarea", { rows: 1, spellcheck: "false", placeholder: hint, ...aria });
  element.value = text ?? "";
  return { element, read: () => (element.value || isRequired ? encode(element.value) : undefined) };
}

function number({ value, aria, hint }) {
  const element = h("input", { value: shown(value), placeholder: hint, autocomplete: "off", ...aria });
  const encode = (text) => (NUMBER.test(text) ? text : JSON.stringify(text));
  return { element, read: () => (element.value.trim() ? encode(element.value.trim()) : undefined) };
}

function choice(values, { value, isRequired, aria, hint }) {
  const option = (one) => {
    const text = JSON.stringify(one);
    return h("option", { value: text, selected: text === JSON.stringify(value) }, shown(one));
  };
  const element = h("select", aria, !isRequired && h("option", { value: "" }, hint ?? "not given"), values.map(option));
  return { element, read: () => element.value || undefined };
}

function list({ schema, value, isRequired, aria }) {
  const items = new Set();
  const rows = h(".items");

  function add(item) {
    const made = control(schema.items ?? {}, item, true, aria);
    const remove = () => {
      items.delete(made);
      row.remove();
      adder.focus();
    };
    const row = h(".item", {}, made.element, button("quiet", "×", remove, { "aria-label": "Remove" }));
    items.add(made);
    rows.append(row);
    return row;
  }

  const adder = button("small", "+ Add", () => add().querySelector("input, select, textarea, button").focus());
  if (Array.isArray(value)) value.forEach(add);
  return {
    element: h("", { role: "group", ...aria }, rows, adder),
    read: () => (items.size || isRequired ? `[${[...items].flatMap((item) => item.read() ?? []).join(", ")}]` : undefined),
  };
}

function group({ schema, value, isRequired, aria }) {
  const made = fields(schema, value);
  const toggle = !isRequired && button("small", "", () => show(made.element.hidden));

  function show(isGiven) {
    made.element.hidden = !isGiven;
    if (toggle) toggle.textContent = isGiven ? "Leave out" : "+ Fill in";
  }

  show(isRequired || value !== undefined);
  return {
    element: h(".group", { role: "group", ...aria }, made.element, toggle),
    read: () => (made.element.hidden ? undefined : made.read()),
  };
}

function union(branches, { schema, value, isRequired, aria }) {
  const type = value === null ? "null" : Array.isArray(value) ? "array" : value instanceof Digits ? "number" : typeof value;
  const fits = (branch) => branch.type === type || (branch.type === "integer" && type === "number");
  const first = Math.max(branches.findIndex(fits), 0);
  const controls = branches.map((branch, n) =>
    control({ default: schema.default, ...branch }, n === first ? value : undefined, isRequired, aria),
  );
  const slot = h("", {}, controls[first].element);
  const options = branches.map((branch, n) => h("option", { selected: n === first }, branch.title ?? kind(branch)));
  const chosen = () => controls[picker.selectedIndex];
  const picker = h("select", { "aria-label": "Type", onchange: () => fill(slot, chosen().element) }, options);
  return { element: h(".union", { role: "group", ...aria }, picker, slot), read: () => chosen().read() };
}
