// Fetches a hint or a step trace, and shows it under its button. The results are left alone.
import { load } from "./requests.js";
import * as stepper from "./stepper.js";
import { noticeOf } from "./view.js";

/** `about` is the text that the results are for, which may have left the editor since. */
export async function ask(button, about) {
  const output = button.closest(".guidance").querySelector(".answer");
  if (output.getAttribute("aria-busy") === "true") return;
  output.setAttribute("aria-busy", true);
  const body = new URLSearchParams({ [button.name]: button.value, about });
  const { page, notice } = await load(location.search, { method: "POST", body });
  output.setAttribute("aria-busy", false);
  output.replaceChildren(...(page ? page.getElementById("guidance").childNodes : [noticeOf(notice)]));
  const trace = output.querySelector(".trace");
  if (trace) stepper.start(trace);
  if (trace && document.activeElement === button) trace.querySelector("input").focus({ preventScroll: true });
  output.scrollIntoView({ block: "nearest" });
}
