// The text that the learner edits: in a plain text box, and in the editor once that has loaded.
const textarea = document.getElementById("form").elements.source;

let surface = {
  write(text) {
    textarea.value = text;
    textarea.dispatchEvent(new Event("input"));
  },
  mark() {},
  goTo(line) {
    const lines = textarea.value.split("\n").slice(0, line);
    const end = lines.join("\n").length;
    textarea.focus();
    textarea.setSelectionRange(end - lines.at(-1).length, end);
  },
};

export const served = textarea.defaultValue;
export const text = () => textarea.value;
export const write = (replacement) => surface.write(replacement);
export const onChange = (listener) => textarea.addEventListener("input", listener);

/** Marks a line as faulty, or none if given 0. */
export const mark = (line) => surface.mark(line);

/** Brings the editor into view, with the cursor on that line. */
export function goTo(line) {
  textarea.form.scrollIntoView({ block: "nearest" });
  surface.goTo(line);
}

/** Loads the editor. The text box stays if that fails. */
export async function enhance() {
  const bundle = await import("./editor.js").catch(console.warn);
  if (!bundle) return;
  surface = bundle.enhance(textarea, document.getElementById("script").nonce);
  document.body.classList.add("enhanced");
}
