// What is shown. The server renders it all, and each element with `data-part` follows its pages.
export const element = (id) => document.getElementById(id);

/** One of the script's own sentences, in the page's language. */
export const message = (name) => element("messages").querySelector(`[data-name="${name}"]`).textContent;

const PARTS = "[data-part]";
const served = new Map([...document.querySelectorAll(PARTS)].map((part) => [part.id, part.innerHTML]));

/** Shows a notice under the editor, or none if given "". */
export function notify(text) {
  if (element("notice").textContent === text) return;
  element("notice").textContent = text;
  if (text) element("notice").scrollIntoView({ block: "nearest" });
}

/** A notice to show in place of an answer that did not come. */
export function noticeOf(textContent) {
  return Object.assign(document.createElement("p"), { className: "notice", textContent });
}

/** Writes times in the reader's zone, and names it. A month in figures, or 12 AM, would be misread. */
export function localiseTimes() {
  const date = { year: "numeric", month: "short", day: "numeric" };
  const clock = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23", timeZoneName: "shortOffset" };
  for (const time of document.querySelectorAll("time[datetime]")) {
    time.textContent = new Date(time.dateTime).toLocaleString(document.documentElement.lang, { ...date, ...clock });
  }
}

/** Takes the parts that changed from a fresh page. The editor is in none of them. */
export function take(page, parts = PARTS) {
  const focused = document.activeElement.id;
  document.documentElement.lang = page.documentElement.lang;
  document.title = page.title;
  for (const part of page.querySelectorAll(parts)) {
    if (served.get(part.id) === part.innerHTML) continue;
    served.set(part.id, part.innerHTML);
    element(part.id).replaceChildren(...part.childNodes);
  }
  localiseTimes();
  if (focused) element(focused)?.focus({ preventScroll: true });
}

/** Shows that an answer is awaited. The button still works. */
export function setBusy(isBusy) {
  document.body.classList.toggle("waiting", isBusy);
  element("results").setAttribute("aria-busy", isBusy);
}
