// Opens a file in the editor. The server reads it, so it means what it would to any other check.
import { load } from "./requests.js";
import { message, notify } from "./view.js";
import * as work from "./work.js";

let latest = new AbortController();

export async function open(input) {
  const [file] = input.files;
  if (!file) return;
  const body = new FormData();
  body.set("file", file);
  input.value = ""; // so that the same file can be chosen again after an edit
  latest.abort();
  if (file.size > Number(input.dataset.mostBytes)) return notify(message("too-large"));
  const { signal } = (latest = new AbortController());
  notify(message("opening"));
  const { page, notice } = await load(location.search, { method: "POST", body, signal });
  if (signal.aborted) return;
  notify(notice ?? "");
  if (page) work.replace(page.getElementById("form").elements.source.value);
}
