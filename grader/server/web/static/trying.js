// Runs the learner's own call. The results of a check, and a check under way, are left alone.
import * as editing from "./editing.js";
import { fill } from "./requests.js";
import { element } from "./view.js";

let tried = editing.served; // the text that the output is for

/** Marks the output of another text as such. Its line numbers would mislead. */
export const compare = () => element("tryout").classList.toggle("outdated", editing.text() !== tried);

export async function run() {
  const source = editing.text();
  if (await fill(element("tryout"), "tryout", { run: 1, source, call: element("call").value })) tried = source;
  compare();
}
