// Runs the learner's own call. The results of a check, and a check under way, are left alone.
import * as editing from "./editing.js";
import { load } from "./requests.js";
import { element, noticeOf } from "./view.js";

let latest = new AbortController();

export async function run() {
  latest.abort();
  const { signal } = (latest = new AbortController());
  const output = element("tryout");
  const body = new URLSearchParams({ run: 1, source: editing.text(), call: element("call").value });
  output.setAttribute("aria-busy", true);
  const { page, notice } = await load(location.search, { method: "POST", body, signal });
  if (signal.aborted) return;
  output.setAttribute("aria-busy", false);
  output.replaceChildren(...(page ? page.getElementById("tryout").childNodes : [noticeOf(notice)]));
  output.scrollIntoView({ block: "nearest" });
}
