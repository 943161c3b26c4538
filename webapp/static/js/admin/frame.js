/**
 * Show a standalone page in a frame whose sandbox runs no script and submits no form.
 * @param {HTMLIFrameElement} frame
 * @param {{html: string, css: string}} page
 */
export function fillFrame(frame, { html, css }) {
  frame.onload = () => {
    const inner = /** @type {typeof globalThis | null} */ (/** @type {unknown} */ (frame.contentWindow));
    if (!inner) return;
    const sheet = new inner.CSSStyleSheet();
    sheet.replaceSync(css);
    inner.document.adoptedStyleSheets = [sheet];
    inner.document.documentElement.dataset.theme = document.documentElement.dataset.theme;
    // In a frame with no address of its own, a link to a heading would load the page around it.
    for (const link of inner.document.querySelectorAll('a[href^="#"]')) {
      link.setAttribute("href", `about:srcdoc${link.getAttribute("href")}`);
    }
  };
  frame.srcdoc = html;
}
