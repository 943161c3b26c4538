/** Following the host's theme, and telling it how tall the ask is. */

import { all, maybe, one } from "../dom.js";
import { t } from "../i18n.js";
import { askHost, notifyHost } from "./host.js";

/** Unless the host has a limit. A taller frame would take its buttons off the screen. */
const MAX_HEIGHT_PX = 720;
const HOST_VARIABLES = {
  "--page": "--color-background-primary",
  "--panel": "--color-background-secondary",
  "--text": "--color-text-primary",
  "--sans": "--font-sans",
  "--mono": "--font-mono",
};

const [root, main, footer] = [document.documentElement, one(document, "main"), one(document, "footer")];
const expand = one(document, "#expand");
/** @type {Record<string, any>} */
const context = {};
let reportedHeight = 0;

/** @param {object} changes to the host's context */
export function followHost(changes) {
  const { theme, styles, displayMode, availableDisplayModes, safeAreaInsets } = Object.assign(context, changes);
  root.dataset.theme = theme ?? "";
  for (const [ours, theirs] of Object.entries(HOST_VARIABLES))
    root.style.setProperty(ours, styles?.variables?.[theirs] ?? "");
  const insets = ["top", "right", "bottom", "left"].map((side) => safeAreaInsets?.[side] ?? 0);
  document.body.style.padding = insets.map((inset) => `${inset}px`).join(" ");
  const isFull = document.body.classList.toggle("fullscreen", displayMode === "fullscreen");
  expand.hidden = !(availableDisplayModes?.includes("fullscreen") && (isFull || maybe(main, ".reading")));
  expand.textContent = t(isFull ? "frame.shrink" : "frame.expand");
  reportHeight();
}

function reportHeight() {
  if (context.displayMode === "fullscreen") return;
  const { top = 0, bottom = 0 } = context.safeAreaInsets ?? {};
  const parts = [...all(main, ":scope > *"), footer];
  const natural = parts.reduce((sum, part) => sum + part.getBoundingClientRect().height, top + bottom);
  const { height: fixed, maxHeight = MAX_HEIGHT_PX } = context.containerDimensions ?? {};
  const height = fixed ?? Math.min(Math.ceil(natural), maxHeight);
  if (height !== reportedHeight) notifyHost("ui/notifications/size-changed", { height });
  reportedHeight = height;
}

const sizes = new ResizeObserver(reportHeight);
sizes.observe(footer);
new MutationObserver(() => {
  for (const view of all(main, ":scope > *")) sizes.observe(view);
  followHost({});
}).observe(main, { childList: true });

expand.addEventListener("click", async () => {
  const mode = context.displayMode === "fullscreen" ? "inline" : "fullscreen";
  const reply = await askHost("ui/request-display-mode", { mode }).catch(() => null);
  reportedHeight = 0;
  if (reply) followHost({ displayMode: reply.mode });
});
