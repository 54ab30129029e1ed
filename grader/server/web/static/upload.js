// Opens files in the editor. The server reads them, so they mean what they would to any other check.
import { load, turnAt } from "./requests.js";
import { element, message, notify } from "./view.js";
import * as work from "./work.js";

export async function open(input) {
  const files = [...input.files];
  if (!files.length) return;
  const body = new FormData();
  for (const file of files) body.append("file", file);
  input.value = ""; // so that the same file can be chosen again after an edit
  const signal = turnAt(element("upload"));
  const size = files.reduce((sum, file) => sum + file.size, 0);
  if (size > Number(input.dataset.mostBytes)) return notify(message("too-large"));
  notify(message("opening"));
  const onSlow = () => notify(message("slow-aside"));
  const { page, notice } = await load(location.search, { method: "POST", body, signal }, onSlow);
  if (signal.aborted) return;
  notify(notice ?? "");
  if (page) work.replace(page.getElementById("form").elements.source.value);
}
