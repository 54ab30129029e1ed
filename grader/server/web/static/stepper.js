// Shows a trace's table one step at a time, beside the code.
export function start(trace) {
  const steps = trace.querySelectorAll("[data-at]");
  const slider = trace.querySelector("input");
  const listing = trace.querySelector(".listing");
  const buttons = trace.querySelectorAll("[data-move]");

  function show() {
    const number = slider.valueAsNumber;
    const step = steps[number - 1];
    const state = step.lastElementChild.cloneNode(true);
    slider.setAttribute("aria-valuetext", state.firstElementChild.textContent);
    trace.querySelector(".state").replaceChildren(...state.childNodes);
    // A button that is really disabled would lose the keyboard's focus.
    for (const each of buttons) each.setAttribute("aria-disabled", !steps[number - 1 + Number(each.dataset.move)]);
    listing.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const line = listing.children[step.dataset.at - 1];
    if (!line) return;
    line.setAttribute("aria-current", "step");
    listing.scrollTop = line.offsetTop - Math.max(listing.clientHeight - line.offsetHeight, 0) / 2;
  }

  for (const button of buttons) {
    button.addEventListener("click", () => {
      slider.stepUp(Number(button.dataset.move));
      show();
    });
  }
  slider.addEventListener("input", show);
  show();
}
