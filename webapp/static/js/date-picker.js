/** The browser's calendar beside a date's text box. A date control alone would drop a date that is half typed. */

/** @param {ParentNode} page */
export function addDatePickers(page) {
  for (const picker of /** @type {NodeListOf<HTMLInputElement>} */ (page.querySelectorAll(".date [type=date]"))) {
    const box = /** @type {HTMLInputElement} */ (picker.closest(".date")?.firstElementChild);
    picker.parentElement?.removeAttribute("hidden");
    picker.addEventListener("click", () => {
      picker.value = /^\d{4}-\d\d-\d\d$/.test(box.value) ? box.value : "";
      picker.showPicker?.();
    });
    picker.addEventListener("input", () => {
      box.value = picker.value; // before the event reaches the form, which saves the draft
    });
  }
}
