/** Text boxes grow with their text, in browsers with no `field-sizing`: Safari before 26.2, Firefox before 152. */

import { all } from "../dom.js";

/** They never shrink, since measuring for that would make the page jump. */
function growBoxes() {
  // Those in `.fitted` too: WebKit does not redraw the copy that sizes them when `data-text` changes.
  for (const box of all(document, "textarea")) {
    const hidden = box.scrollHeight - box.clientHeight;
    if (hidden > 0) box.style.height = `${box.offsetHeight + hidden}px`;
  }
}

for (const type of ["input", "focusin", "resize"]) addEventListener(type, growBoxes);
new MutationObserver(growBoxes).observe(document, {
  subtree: true,
  childList: true,
  attributeFilter: ["hidden", "open", "data-text"],
});
growBoxes();
