// What is shown. The server renders it all, and each element with `data-part` follows its pages.
export const element = (id) => document.getElementById(id);

/** One of the script's own sentences, in the page's language. */
export const message = (name) => element("messages").querySelector(`[data-name="${name}"]`).textContent;

const partsOf = (page) => [...page.querySelectorAll("[data-part]")];
const served = new Map(partsOf(document).map((part) => [part.id, part.innerHTML]));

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

/** Writes times in the reader's zone. */
export function localiseTimes() {
  for (const time of document.querySelectorAll("time[datetime]")) {
    time.textContent = new Date(time.dateTime).toLocaleString(document.documentElement.lang);
  }
}

/** Takes the parts that changed from a fresh page. The editor is in none of them. */
export function take(page) {
  const focused = document.activeElement.id;
  document.documentElement.lang = page.documentElement.lang;
  document.title = page.title;
  for (const part of partsOf(page)) {
    if (served.get(part.id) === part.innerHTML) continue;
    served.set(part.id, part.innerHTML);
    element(part.id).replaceChildren(...part.childNodes);
  }
  if (focused) element(focused)?.focus({ preventScroll: true });
}

/** Shows that an answer is awaited. The button still works. */
export function setBusy(isBusy) {
  document.body.classList.toggle("waiting", isBusy);
  element("results").setAttribute("aria-busy", isBusy);
}
