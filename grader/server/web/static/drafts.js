// Text that the server does not have, kept in the browser for one learner and one exercise.
//
// A draft is {key, text, base, time}, where `base` is the id of the newest attempt at that time.
// A page writes only to a draft that it began, or that its own tab left before a reload. So no
// tab overwrites another's text, and a draft that was never restored is never overwritten.
const MOST_DRAFTS = 20;
const scope = `grader:${document.getElementById("form").dataset.draft}`;
const newKey = () => `${scope}/${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
let own = newKey();

// A browser may refuse storage, above all to a page in a frame, or have no room left.
function unlessRefused(use, otherwise) {
  try {
    return use();
  } catch {
    return otherwise;
  }
}

const read = (key) => ({ key, ...JSON.parse(localStorage.getItem(key)) });

/** Takes over the bare text, of unknown age, that version 0.1.0 kept. Tells whether there was one. */
export function adoptFormer() {
  const key = `grader:${document.getElementById("drafts").dataset.former}`;
  return unlessRefused(() => {
    const text = localStorage.getItem(key);
    if (text === null) return false;
    localStorage.setItem(newKey(), JSON.stringify({ text, base: "", time: 0 }));
    localStorage.removeItem(key);
    return true;
  }, false);
}

/** Every draft, the newest first. */
export function all() {
  const isDraft = (key) => key.startsWith(`${scope}/`);
  const found = unlessRefused(() => Object.keys(localStorage).filter(isDraft).map(read), []);
  return found.sort((a, b) => b.time - a.time);
}

/** Keeps the text as this page's draft, and tells whether the browser allowed it. */
export function keep(text, base) {
  return unlessRefused(() => {
    localStorage.setItem(own, JSON.stringify({ text, base, time: Date.now() }));
    return true;
  }, false);
}

const drop = ({ key }) => localStorage.removeItem(key);

/** Drops the drafts of a text that the server now has. */
export const dropCopies = (text) => all().filter((draft) => draft.text === text).forEach(drop);

/** The newest draft of each text that is not one of the `known`. */
export function distinct(known) {
  const seen = new Set(known);
  return all().filter(({ text }) => !seen.has(text) && seen.add(text));
}

/** Keeps the storage from filling up. Copies, which a tab may need, are counted apart from the rest. */
export function dropOldest(known) {
  const unsent = distinct(known);
  const copies = all().filter(({ key }) => !unsent.some((draft) => draft.key === key));
  [...unsent.slice(MOST_DRAFTS), ...copies.slice(MOST_DRAFTS)].forEach(drop);
}

/** Leaves this page's draft as it is, and begins another. */
export function setAside() {
  own = newKey();
}

/** The draft to go on with: this tab's or else the newest, unless an attempt was made since. */
export function resume(newest) {
  const current = all().filter(({ base, time }) => base === newest.id || time > newest.time);
  const left = current.find(({ key }) => key === leftByThisTab);
  if (left) own = left.key;
  return left ?? current[0];
}

// The tab holds the key only between pages, because a duplicated tab gets a copy of what it holds.
const leftByThisTab = unlessRefused(() => sessionStorage.getItem(scope));
const claim = () => unlessRefused(() => sessionStorage.removeItem(scope));
claim();
addEventListener("pageshow", claim);
addEventListener("pagehide", () => unlessRefused(() => sessionStorage.setItem(scope, own)));
