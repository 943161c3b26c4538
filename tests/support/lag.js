// Makes every request and socket message of a page late, each way, so that a test which races the daemon always loses.
globalThis.addLag = (ms) => {
  const { fetch, setTimeout } = globalThis; // before a test replaces the clock
  const pause = () => new Promise((resolve) => setTimeout(resolve, ms));
  globalThis.fetch = (...args) =>
    pause()
      .then(() => fetch(...args))
      .finally(pause);

  globalThis.WebSocket = class extends WebSocket {
    #onmessage;
    constructor(url) {
      super(url);
      this.addEventListener("message", (event) => pause().then(() => this.#onmessage?.(event)));
    }
    set onmessage(listener) {
      this.#onmessage = listener;
    }
    send(data) {
      pause().then(() => this.readyState === WebSocket.OPEN && super.send(data));
    }
  };
};
