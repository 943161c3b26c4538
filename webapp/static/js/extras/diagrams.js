/** Fetches the picture of each diagram that has only its source so far. Guests' pages use this too. */

let queue = Promise.resolve(); // one at a time, so that an answer never waits for a free connection

/** @param {HTMLElement} diagram */
async function draw(diagram) {
  const { source, signature } = diagram.dataset;
  const [picture, fold] = [diagram.querySelector(".picture"), diagram.querySelector("details")];
  if (!signature || !picture || !fold || !diagram.isConnected) return;
  const response = await fetch(`/diagrams/${signature}`, { method: "POST", body: source });
  if (!response.ok) return;
  picture.innerHTML = await response.text();
  delete diagram.dataset.signature;
  const selection = getSelection();
  const isBeingRead = selection?.isCollapsed === false && selection.containsNode(fold, true);
  if (!picture.firstChild) diagram.classList.add("undrawn");
  else if (!fold.matches(".stays-open") && !isBeingRead) fold.open = false;
}

customElements.define(
  "askd-diagram",
  class extends HTMLElement {
    connectedCallback() {
      queue = queue.then(() => draw(this)).catch(() => undefined); // the source stays
    }
  },
);
