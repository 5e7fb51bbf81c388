// toolcrib's client. In a page, <script src="/contextws.js"></script> gives `ctx`.
// In Node 22 or later: const ctx = require("./contextws.js").connect(LINK), with the app's link.
(() => {
  "use strict";

  class Context extends EventTarget {
    #address;
    #key;
    #socket = null;
    #pending = new Map();
    #lastId = 0;

    /** `key` is a function, so that a page picks up a new one without being loaded again. */
    constructor(origin, key) {
      super();
      this.#address = `${origin.replace(/^http/, "ws")}/.toolcrib/socket`;
      this.#key = key;
    }

    /** A file's text, or with `binary` its bytes. */
    async read(path, { binary = false } = {}) {
      const content = await this.request("read", { path, binary });
      return binary ? Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0)) : content;
    }

    /** Replace a file whole, with text, a Uint8Array, an ArrayBuffer or a Blob. */
    async write(path, content) {
      const binary = content instanceof Blob || content instanceof ArrayBuffer || ArrayBuffer.isView(content);
      await this.request("write", { path, binary, content: binary ? await base64(content) : content });
    }

    /** A tool's result, always as text. A failure is thrown. */
    exec(tool, args = {}, { signal } = {}) {
      return this.request("exec", { tool, arguments: args }, { signal });
    }

    /** A model's answer. With `stream`, an async iterator of its pieces. */
    file2run(options, { signal } = {}) {
      return options.stream ? this.#pieces(options, signal) : this.request("file2run", options, { signal });
    }

    /** Ends all that is under way. Node does not exit until this is called. */
    close() {
      this.#socket?.close();
    }

    request(op, args, { signal, onEvent } = {}) {
      const id = ++this.#lastId;
      const stop = () => this.#send({ id, op: "stop" });
      return new Promise((resolve, reject) => {
        signal?.throwIfAborted();
        this.#send({ id, op, arguments: args });
        this.#pending.set(id, { resolve, reject, onEvent });
        signal?.addEventListener("abort", stop);
      }).finally(() => {
        this.#pending.delete(id);
        signal?.removeEventListener("abort", stop);
      });
    }

    async *#pieces(options, signal) {
      const left = new AbortController();
      const reader = new ReadableStream({
        start: (stream) => {
          const onEvent = (message) => message.event === "piece" && stream.enqueue(message);
          const either = signal ? AbortSignal.any([signal, left.signal]) : left.signal;
          // An error comes as a message too, since failing the stream would drop the pieces before it.
          this.request("file2run", options, { signal: either, onEvent })
            .catch((error) => stream.enqueue({ error }))
            .then(() => stream.close());
        },
      }).getReader();
      try {
        for (let next; !(next = await reader.read()).done; ) {
          if (next.value.error) throw next.value.error;
          yield next.value.piece;
        }
      } finally {
        left.abort();
      }
    }

    #send(message) {
      const text = JSON.stringify(message);
      const socket = (this.#socket ??= this.#open());
      if (socket.readyState === WebSocket.CONNECTING) socket.addEventListener("open", () => socket.send(text));
      else socket.send(text);
    }

    #open() {
      const socket = new WebSocket(this.#address, ["toolcrib", `bearer.${this.#key()}`]);
      let cause = "Cannot reach toolcrib. Is `toolcrib serve` running, and is this the link that it printed?";
      socket.onopen = () => (cause = "The connection to toolcrib was lost.");
      socket.onmessage = ({ data }) => this.#take(JSON.parse(data));
      socket.onclose = socket.onerror = ({ code }) => {
        if (this.#socket !== socket) return;
        this.#socket = null;
        if (code === 1009) cause = "A request was larger than toolcrib's limit.";
        for (const { reject } of this.#pending.values()) reject(new Error(cause));
      };
      return socket;
    }

    #take(message) {
      const request = this.#pending.get(message.id);
      if (message.event === "waiting") this.dispatchEvent(new CustomEvent("waiting", { detail: message.tool }));
      if ("event" in message) request?.onEvent?.(message);
      else if ("error" in message) request?.reject(new Error(message.error));
      else request?.resolve(message.value);
    }
  }

  async function base64(content) {
    const bytes = new Uint8Array(await new Blob([content]).arrayBuffer());
    let text = "";
    for (let start = 0; start < bytes.length; start += 8192) {
      text += String.fromCharCode(...bytes.subarray(start, start + 8192));
    }
    return btoa(text);
  }

  const keyIn = (hash) => /^#key=(\w+)$/.exec(hash)?.[1];

  function connect(link) {
    const { origin, hash } = new URL(link);
    return new Context(origin, () => keyIn(hash));
  }

  /** Move the key out of the address bar, into storage that, unlike a cookie, belongs to this port alone. */
  function takeKey() {
    if (!keyIn(location.hash)) return;
    localStorage.setItem("toolcrib.key", keyIn(location.hash));
    history.replaceState(null, "", location.pathname + location.search);
  }

  if (typeof document === "undefined") {
    module.exports = { connect };
  } else {
    takeKey();
    addEventListener("hashchange", takeKey);
    window.ctx = new Context(location.origin, () => localStorage.getItem("toolcrib.key"));
  }
})();
