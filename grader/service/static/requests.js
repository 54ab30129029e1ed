// Asks the server for pages. Only the newest request is followed, and none blocks the next.
import { message, notify, setBusy, take } from "./view.js";

const PATIENCE_MS = 20_000;
let latest = new AbortController();

/** The server's page, or else only a notice: a proxy may have answered, or nobody. */
export async function load(address, options) {
  try {
    const response = await fetch(address, { ...options, headers: { Accept: "text/html" } });
    if (response.status === 413) return { notice: message("too-long") };
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const notice = page.getElementById("notice").textContent;
    return response.ok ? { page } : { notice, passing: response.status >= 500 };
  } catch {
    return { notice: message("offline"), passing: true };
  }
}

/** Loads and shows a page. A slow answer gets a notice, and is still awaited. */
async function exchange(address, options, signal) {
  const patience = setTimeout(() => {
    if (signal.aborted) return;
    setBusy(false);
    notify(message("slow"));
  }, PATIENCE_MS);
  const answer = await load(address, { signal, ...options });
  clearTimeout(patience);
  if (signal.aborted) return {};
  setBusy(false);
  if (answer.page) {
    take(answer.page);
    history.replaceState(null, "", address);
    document.dispatchEvent(new Event("shown"));
  }
  notify(answer.notice ?? "");
  document.body.classList.toggle("cut-off", !answer.page && !answer.passing);
  return answer;
}

/** Fetches the page anew while an attempt on it is pending. A saved attempt outlasts an outage. */
export async function follow(signal = latest.signal) {
  for (let pause = 100; document.querySelector(".pending"); pause = Math.min(2 * pause, 3000)) {
    await new Promise((resume) => setTimeout(resume, pause));
    if (signal.aborted) return;
    const { page, passing } = await exchange(location.search, {}, signal);
    if (!page && !passing) return;
  }
}

/** Posts the fields, shows the page that comes back, and tells whether one did. */
export async function post(address, fields, { mustArrive = false } = {}) {
  latest.abort();
  const { signal } = (latest = new AbortController());
  setBusy(true);
  notify("");
  const options = { method: "POST", body: new URLSearchParams(fields), signal: mustArrive ? null : signal };
  const { page, notice } = await exchange(address, options, signal);
  // After a refusal, a later poll would wipe the notice, so only a shown page is followed.
  if (page) follow(signal);
  else if (notice) document.body.classList.add("cut-off");
  return Boolean(page);
}
