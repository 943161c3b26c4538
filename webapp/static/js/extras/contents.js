/** What a long context needs: a list of its files, and its blocks in groups. */

import { all, one } from "../dom.js";
import { t } from "../i18n.js";
import { addStyles } from "../lazy.js";

const OPEN_UP_TO = 8;
const BLOCKS_PER_GROUP = 40;
await addStyles("contents");

/** @param {HTMLElement[]} diffs */
export function list(diffs) {
  const contents = Object.assign(document.createElement("details"), { className: "contents" });
  contents.open = diffs.length <= OPEN_UP_TO;
  contents.appendChild(document.createElement("summary")).append(t("page.files", { count: diffs.length }));
  for (const diff of diffs) {
    const [name, button] = [one(diff, "summary"), contents.appendChild(document.createElement("button"))];
    button.type = "button";
    button.append(...all(name, ":scope > *").map((part) => part.cloneNode(true)));
    button.addEventListener("click", () => {
      diff.setAttribute("open", "");
      diff.scrollIntoView();
      name.focus({ preventScroll: true });
    });
  }
  diffs[0]?.before(contents);
}

/** Or each key typed in a comment would lay out and paint every block. @param {HTMLElement} reading */
export function groupBlocks(reading) {
  const blocks = all(reading, ":scope > *");
  reading.replaceChildren();
  for (let start = 0; start < blocks.length; start += BLOCKS_PER_GROUP) {
    const group = Object.assign(document.createElement("div"), { className: "block-group prose" });
    reading.appendChild(group).append(...blocks.slice(start, start + BLOCKS_PER_GROUP));
  }
}
