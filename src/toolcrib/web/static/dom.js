// Building elements. Every string becomes a text node, so nothing that a tool or a model says is ever markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("p.note", {title: "…", onclick}, "text", element)`. An attribute or a child that is false is left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  classes.filter(Boolean).forEach((name) => element.classList.add(name));
  return fill(element, children);
}

export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  present(children).forEach((child) => fragment.append(child));
  element.replaceChildren(fragment);
  return element;
}

let ids = 0;
export const newId = () => `id${++ids}`;

export const byId = (id) => document.getElementById(id);
export const button = (kind, text, onclick, more) => h(`button.${kind}`, { type: "button", onclick, ...more }, text);
export const chip = (text, kind = "") => h(`span.chip.${kind}`, {}, text);
export const failure = (error) => h("p.notice.bad", { role: "alert" }, error.message);
export const link = (kind, name) => `#/${kind}/${encodeURIComponent(name)}`;
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function duration(ms) {
  return ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : `${ms < 10 ? ms.toFixed(1) : Math.round(ms)} ms`;
}

/** A description, with what is in backticks set as code. */
export const prose = (text) => text.split(/`([^`\n]+)`/).map((part, n) => (n % 2 ? h("code", {}, part) : part));

export function copier(text) {
  const copy = async ({ target }) => {
    await navigator.clipboard.writeText(text);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 1200);
  };
  return navigator.clipboard && button("quiet", "Copy", copy);
}

/** Tabs over panels, by their names. `onShow` is told of each that is shown, and `badge` adds to a tab's title. */
export function tabs(panels, onShow = () => {}) {
  const names = Object.keys(panels);
  const buttons = names.map((name) => button("", name, () => show(name), { role: "tab", id: newId() }));
  const pages = buttons.map(({ id }, n) => h("", { role: "tabpanel", "aria-labelledby": id }, panels[names[n]]));
  const self = { current: null };

  function show(name) {
    self.current = name;
    names.forEach((one, n) => {
      buttons[n].ariaSelected = one === name;
      buttons[n].tabIndex = one === name ? 0 : -1;
      pages[n].hidden = one !== name;
    });
    onShow(name);
  }

  function onkeydown({ key }) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const next = step && buttons.at((names.indexOf(self.current) + step) % names.length);
    next?.focus();
    next?.click();
  }

  show(names[0]);
  const badge = (name, content) => fill(buttons[names.indexOf(name)], name, " ", content);
  return Object.assign(self, { badge, element: h("", {}, h(".tabs", { role: "tablist", onkeydown }, buttons), pages) });
}

const followed = new WeakSet();

/**
 * Call this before adding to an element, to keep its end in view unless the reader has scrolled away.
 * It measures once a frame: measuring lays the page out, and a stream can have thousands of pieces a second.
 */
export function follow(element) {
  if (followed.has(element)) return;
  followed.add(element);
  const wasAtEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 60;
  requestAnimationFrame(() => {
    followed.delete(element);
    if (wasAtEnd) element.scrollTop = element.scrollHeight;
  });
}

/** A function that shows what `load` gives, or its error, unless a later load has been started. */
export function loader(element, load) {
  let latest = 0;
  return async () => {
    const mine = ++latest;
    const content = await load().catch(failure);
    if (mine === latest) fill(element, content);
  };
}
