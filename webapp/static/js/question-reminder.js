/** While the question is off screen, names it beside the buttons and offers a way to it or to its end. */

import { all, maybe, one } from "./dom.js";
import { t } from "./i18n.js";

const TALL_PX = 100; // of a wording this tall, any part will do
const VISIBLE_RATIO = 0.6;

/** @param {import("./form.js").AskForm} form @param {HTMLElement} page */
export function showQuestionReminder(form, page) {
  const [reminder, jump] = [one(form.element, ".reminder"), maybe(page, ".jump")];
  const groups = all(form.element, ".question, .review");
  /** A question that only repeats the title is not shown again. @param {HTMLElement} group */
  const wordingOf = (group) => maybe(group, ".wording:not(.visually-hidden)") ?? one(page, "h1");
  const seen = new Set();
  // Approve stays on screen, and may cover the end of what it approves.
  const end = form.decisions.length ? one(form.element, ".question .extras") : null;
  let isCutOff = false;
  let leadsToEnd = false;
  let nearest = one(form.element, ".question");

  /** @param {IntersectionObserverEntry[]} entries */
  function update(entries) {
    for (const { target, isIntersecting, intersectionRatio, boundingClientRect } of entries) {
      if (target === end) isCutOff = !isIntersecting && boundingClientRect.top > innerHeight / 2;
      if (isIntersecting && (intersectionRatio >= VISIBLE_RATIO || boundingClientRect.height > TALL_PX))
        seen.add(target);
      else seen.delete(target);
    }
    const shown = groups.filter((group) => !group.hidden);
    const group = shown.findLast((each) => each.getBoundingClientRect().top < innerHeight / 2) ?? shown[0];
    if (!group) return;
    nearest = group;
    reminder.hidden = shown.some((each) => seen.has(wordingOf(each)));
    const arrow = group.getBoundingClientRect().top < innerHeight / 2 ? "↑" : "↓";
    reminder.dataset.arrow = group.contains(wordingOf(group)) ? arrow : "";
    one(reminder, "bdi").textContent = wordingOf(group).textContent?.trim().slice(0, 200) ?? "";
    leadsToEnd = isCutOff && reminder.hidden;
    if (!leadsToEnd) return;
    reminder.hidden = false;
    reminder.dataset.arrow = "↓";
    one(reminder, "bdi").textContent = t("page.more_below");
  }

  // What lies behind the buttons is out of sight too. In a frame, a margin counts only with a root.
  const rootMargin = `0px 0px -${one(form.element, ".actions").offsetHeight}px`;
  const observer = new IntersectionObserver(update, { root: document, rootMargin, threshold: [0, VISIBLE_RATIO] });
  for (const group of groups) for (const part of [group, wordingOf(group)]) observer.observe(part);
  if (end) observer.observe(end);
  if (jump) {
    // The answer's padding alone is no sign of a question.
    new IntersectionObserver((entries) => jump.toggleAttribute("hidden", Boolean(entries.at(-1)?.isIntersecting)), {
      root: document,
      rootMargin: "0px 0px -80px",
    }).observe(one(page, ".answer"));
  }
  for (const button of [reminder, jump]) {
    button?.addEventListener("click", () => {
      if (leadsToEnd && button === reminder) end?.scrollIntoView({ block: "center" });
      else nearest.scrollIntoView();
      nearest.focus({ preventScroll: true });
    });
  }
}
