// Wires the exercise's page: checks and links work without a reload, and never touch the editor.
import * as deadline from "./deadline.js";
import * as editing from "./editing.js";
import * as guidance from "./guidance.js";
import { follow, post } from "./requests.js";
import * as stepper from "./stepper.js";
import * as trying from "./trying.js";
import * as upload from "./upload.js";
import { element } from "./view.js";
import * as work from "./work.js";

const form = element("form");
const isLesson = Boolean(element("attempts"));
const DOUBLE_PRESS_MS = 500;
let sending = Promise.resolve();
let sentAt = null; // when the text in the editor was sent, unless that failed

/** The text that the results are for. */
const checked = () => element("checked")?.value;

function compareWithResults() {
  const isCurrent = editing.text() === checked();
  element("results").classList.toggle("outdated", !isCurrent);
  editing.mark(isCurrent ? Number(element("results").querySelector("[data-line]")?.dataset.line) : 0);
  trying.compare();
}

function onShown() {
  compareWithResults();
  work.offerDrafts();
}

async function send(source) {
  const address = element("submit").getAttribute("formaction").split("#")[0];
  if (!(await post(address, { source }, { mustArrive: isLesson }))) {
    sentAt = null;
    return;
  }
  // An earlier attempt's code stays a draft, or a reload would bring the newest attempt's instead.
  if (isLesson && !new URLSearchParams(location.search).has("attempt")) work.saved(source);
  element("results").firstElementChild.scrollIntoView({ block: "nearest" });
}

async function visit(link) {
  await sending; // its results belong on the next page too
  const fields = isLesson ? { view: 1 } : { view: 1, checked: checked() ?? "" };
  if ((await post(link.search, fields)) && link.hash) element(link.hash.slice(1)).scrollIntoView();
}

function onSubmit(event) {
  event.preventDefault();
  if (event.submitter?.id === "run") return trying.run();
  if (event.submitter?.closest(".guidance")) return guidance.ask(event.submitter, checked());
  const isAwaited = document.body.classList.contains("waiting");
  if (sentAt !== null && (isAwaited || performance.now() - sentAt < DOUBLE_PRESS_MS)) return;
  sentAt = performance.now();
  sending = send(editing.text());
}

function onKey(event) {
  if (event.key !== "Enter") return;
  const isShortcut = event.ctrlKey || event.metaKey;
  if (isShortcut || (event.repeat && event.target.closest("#submit, #run"))) event.preventDefault();
  if (isShortcut && !event.repeat) form.requestSubmit(event.target.closest("#trying") && element("run"));
}

function onClick(event) {
  const { line, write } = event.target.closest("button")?.dataset ?? {};
  if (line) editing.goTo(Number(line));
  if (write !== undefined) work.replace(write);
  const link = event.target.closest("a[data-view]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    visit(link);
  }
}

// A lesson's page that names no learner stays a plain form, or its draft would be filed as a guest's.
if (!element("ownerless")) {
  form.addEventListener("submit", onSubmit);
  form.addEventListener("change", ({ target }) => target.id === "file" && upload.open(target));
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", onClick);
  work.start();
  editing.onChange(compareWithResults);
  editing.onChange(() => (sentAt = null));
  document.addEventListener("shown", onShown);
  document.body.classList.add("scripted");
  document.querySelectorAll(".trace").forEach(stepper.start); // asked for before the script loaded
  onShown();
  follow(location.href);
  if (isLesson) deadline.watch();
  await editing.enhance();
  compareWithResults();
}
