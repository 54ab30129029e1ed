// CodeMirror over the page's textarea. `make editor` bundles it.
import { indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, HighlightStyle, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { Prec, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { minimalSetup } from "codemirror";

// The colours are the page's, so that they follow its light and dark themes.
const highlighting = HighlightStyle.define([
  { tag: [tags.keyword, tags.bool, tags.null], color: "var(--keyword)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.number, color: "var(--warn)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: [tags.function(tags.variableName), tags.className], color: "var(--accent)" },
]);

const markAt = StateEffect.define();
const faulty = Decoration.line({ class: "faulty-line" });
const faultyLine = StateField.define({
  create: () => Decoration.none,
  update(marks, change) {
    const effect = change.effects.find((each) => each.is(markAt));
    if (effect) return Decoration.set(effect.value === null ? [] : faulty.range(effect.value));
    return change.docChanged ? Decoration.none : marks;
  },
  provide: (field) => EditorView.decorations.from(field),
});

// Left to Chromium, this makes inline styles, which the page's security policy refuses.
const typingOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** Takes the textarea's place, and keeps its value current. */
export function enhance(textarea, nonce) {
  const view = new EditorView({
    doc: textarea.value,
    extensions: [
      minimalSetup,
      python(),
      lineNumbers(),
      indentUnit.of("    "),
      indentOnInput(),
      bracketMatching(),
      syntaxHighlighting(highlighting),
      faultyLine,
      typingOverSelection,
      keymap.of([indentWithTab]),
      // The form submits on these keys, so they must not add a line too.
      Prec.highest(keymap.of(["Ctrl-Enter", "Meta-Enter"].map((key) => ({ key, run: () => true })))),
      EditorView.cspNonce.of(nonce),
      EditorView.contentAttributes.of({ "aria-labelledby": "solution", "aria-describedby": "keys" }),
      EditorView.updateListener.of((update) => {
        if (!update.docChanged) return;
        textarea.value = update.state.doc.toString();
        textarea.dispatchEvent(new Event("input"));
      }),
    ],
  });
  const hadFocus = document.activeElement === textarea;
  textarea.after(view.dom);
  textarea.hidden = true;
  if (hadFocus) view.focus();
  const start = (line) => view.state.doc.line(Math.min(line, view.state.doc.lines)).from;
  return {
    write: (insert) => view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } }),
    mark: (line) => view.dispatch({ effects: markAt.of(line ? start(line) : null) }),
    goTo(line) {
      view.dispatch({ selection: { anchor: start(line) }, scrollIntoView: true });
      view.focus();
    },
  };
}
