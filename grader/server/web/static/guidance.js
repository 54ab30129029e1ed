// Fetches a hint or a step trace, and shows it under its button. The results are left alone.
import { fill } from "./requests.js";
import * as stepper from "./stepper.js";

/** `about` is the text that the results are for, which may have left the editor since. */
export async function ask(button, about) {
  const output = button.closest(".guidance").querySelector(".answer");
  if (output.getAttribute("aria-busy") === "true") return;
  if (!(await fill(output, "guidance", { [button.name]: button.value, about }))) return;
  const trace = output.querySelector(".trace");
  if (trace) stepper.start(trace);
  if (trace && document.activeElement === button) trace.querySelector("input").focus({ preventScroll: true });
  output.scrollIntoView({ block: "nearest" });
}
