// Shows that the deadline has passed. The server alone says so: the clocks here only time the question.
import { load } from "./requests.js";
import { element, take } from "./view.js";

const RETRY_MS = 10_000;
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

/** One clock stops while a laptop sleeps, and the other can be set back. */
function stopwatch() {
  const [date, ticks] = [Date.now(), performance.now()];
  return () => Math.max(Date.now() - date, performance.now() - ticks) / 1000;
}

/** Looks every second, because one long timer would overflow, or sleep past its time. */
export async function watch() {
  for (let due, elapsed; ; await pause(1000)) {
    if (due !== element("due")) [due, elapsed] = [element("due"), stopwatch()];
    if (!due?.dataset.secondsLeft || elapsed() < Number(due.dataset.secondsLeft)) continue;
    const { page, passing } = await load(location.search, { signal: AbortSignal.timeout(RETRY_MS) }, () => {});
    if (due !== element("due")) continue; // a newer page has come meanwhile
    if (page) take(page, "#terms, #saving");
    else if (passing) await pause(RETRY_MS);
    else return;
  }
}
