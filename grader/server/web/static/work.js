// Guards the learner's text: it is on the server or in a draft, or else the learner is warned.
import * as drafts from "./drafts.js";
import * as editing from "./editing.js";
import { element, localiseTimes, message } from "./view.js";

const starter = element("start-over").dataset.write;
const onServer = new Set([starter]); // texts that need no draft
let atRisk = false;

function newestAttempt() {
  const { newest = "", time } = element("newest")?.dataset ?? {};
  return { id: newest, time: newest ? Date.parse(time) : -1 };
}

function keep() {
  const text = editing.text();
  atRisk = !drafts.keep(text, newestAttempt().id) && !onServer.has(text);
  element("unkept").hidden = !atRisk;
}

/** Lists the drafts that are not in the editor. */
export function offerDrafts() {
  const items = drafts.distinct([editing.text(), ...onServer]).map(({ text, time }) => {
    const item = element("draft").content.cloneNode(true);
    if (time) item.querySelector("time").dateTime = new Date(time).toISOString();
    item.querySelector("pre").textContent = item.querySelector("button").dataset.write = text;
    return item;
  });
  element("draft-list").replaceChildren(...items);
  element("drafts").hidden = !items.length;
  localiseTimes();
}

/** Puts a text in the editor. What was there stays as a draft, or else the learner is asked. */
export function replace(text) {
  if (text !== editing.text()) {
    if (atRisk && !confirm(message("replace"))) return;
    drafts.setAside();
    editing.write(text);
    offerDrafts();
  }
  editing.goTo(1);
}

/** Notes that the server has saved this text as an attempt. */
export function saved(text) {
  onServer.add(text);
  keep();
  drafts.dropCopies(text);
}

/** Restores a draft, unless the learner has already typed here or posted this text. */
export function start() {
  const isPosted = "posted" in element("form").dataset;
  if (!isPosted) onServer.add(editing.served);
  drafts.dropOldest(onServer);
  if (drafts.adoptFormer()) element("drafts").open = true; // it may be newer than the last attempt
  if (isPosted || editing.text() !== editing.served) {
    keep();
    element("drafts").open = true;
  } else {
    const draft = drafts.resume(newestAttempt());
    if (draft) editing.write(draft.text);
  }
  editing.onChange(keep);
  addEventListener("beforeunload", (event) => atRisk && event.preventDefault());
}
