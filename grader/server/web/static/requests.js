// Asks the server for pages. A newer request takes an older one's place, and none blocks the next.
import { element, message, noticeOf, notify, setBusy, take } from "./view.js";

const PATIENCE_MS = 20_000;
const newest = new WeakMap();

/** The signal for a request whose answer goes to this place. It ends the one before it. */
export function turnAt(place) {
  newest.get(place)?.abort();
  newest.set(place, new AbortController());
  return newest.get(place).signal;
}

/**
 * The server's page, or else a notice: the server may have refused, or a proxy answered, or nobody.
 * `onSlow` is called if the answer is late. It is still awaited.
 */
export async function load(address, options, onSlow) {
  const patience = setTimeout(onSlow, PATIENCE_MS);
  try {
    const response = await fetch(address, { ...options, headers: { Accept: "text/html" } });
    if (response.status === 413) return { notice: message("too-long") };
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const notice = page.getElementById("notice").textContent;
    if (response.ok) return { page, url: response.url };
    const lessonPage = page.getElementById("attempts") && page; // a refusal may tell how things stand
    return { notice, lessonPage, url: response.url, passing: response.status >= 500 };
  } catch {
    return { notice: message("offline"), passing: true };
  } finally {
    clearTimeout(patience);
  }
}

/** Posts the fields, and fills `output` from the answer's element `id`. Tells whether it did. */
export async function fill(output, id, fields) {
  const signal = turnAt(output);
  function show(...nodes) {
    output.setAttribute("aria-busy", false);
    output.replaceChildren(...nodes);
    output.scrollIntoView({ block: "nearest" });
  }
  output.setAttribute("aria-busy", true);
  const options = { method: "POST", body: new URLSearchParams(fields), signal };
  const { page, notice } = await load(location.search, options, () => show(noticeOf(message("slow-aside"))));
  if (signal.aborted) return false;
  show(...(page ? page.getElementById(id).childNodes : [noticeOf(notice)]));
  return Boolean(page);
}

/** Loads and shows a page. `standing` is the notice to show if the answer brings none. */
async function exchange(address, options, signal, standing = "") {
  const answer = await load(address, { signal, ...options }, () => {
    if (signal.aborted) return;
    setBusy(false);
    notify(message("slow"));
  });
  if (signal.aborted) return {};
  setBusy(false);
  const shown = answer.page ?? answer.lessonPage;
  if (shown) {
    take(shown);
    remember(answer.url);
    document.dispatchEvent(new Event("shown"));
  }
  notify(answer.notice ?? standing);
  document.body.classList.toggle("cut-off", !shown && !answer.passing);
  return { ...answer, shown };
}

/** Puts a page's address in the address bar. `unchanged` would be untrue after a reload. */
function remember(url) {
  const lasting = new URL(url);
  lasting.searchParams.delete("unchanged");
  history.replaceState(null, "", lasting);
}

/** Fetches the page anew while an attempt on it is pending. A saved attempt outlasts an outage. */
export async function follow(url, signal = turnAt(element("results")), standing = "") {
  remember(url);
  for (let pause = 100; document.querySelector(".pending"); pause = Math.min(2 * pause, 3000)) {
    await new Promise((resume) => setTimeout(resume, pause));
    if (signal.aborted) return;
    const { page, passing } = await exchange(url, {}, signal, standing);
    if (!page && !passing) return;
  }
}

/** Posts the fields, shows the page that comes back, and tells whether the server took them. */
export async function post(address, fields, { mustArrive = false } = {}) {
  const signal = turnAt(element("results"));
  setBusy(true);
  notify("");
  const options = { method: "POST", body: new URLSearchParams(fields), signal: mustArrive ? null : signal };
  const { page, shown, url, notice } = await exchange(address, options, signal);
  if (shown) follow(url, signal, notice);
  else if (notice) document.body.classList.add("cut-off");
  return Boolean(page);
}
