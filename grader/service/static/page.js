// Keeps the draft, and submits without a reload. The server renders all that is shown.
const form = document.getElementById("form");
const textarea = form.elements.source;
const element = (id) => document.getElementById(id);
const draftKey = `grader:${form.dataset.draft}`;
let busy = false;
let latest = 0; // the number of the newest request, whose answer alone is shown

let editor = {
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

// A browser may refuse storage, above all to a page in a frame.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function notify(text) {
  element("notice").textContent = text;
}

function localiseTimes(page) {
  for (const time of page.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(page.documentElement.lang);
  }
}

function markFaultyLine(graded) {
  const line = Number(element("results").querySelector("[data-line]")?.dataset.line);
  editor.mark(textarea.value === graded ? line : 0);
}

/** Fetches the page anew, and takes the parts that have changed. */
async function refresh(address, options, graded) {
  const mine = ++latest;
  try {
    for (let pause = 100; ; pause = Math.min(2 * pause, 3000)) {
      const response = await fetch(address, { ...options, headers: { Accept: "text/html" } });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      if (mine !== latest) return;
      notify(page.getElementById("notice").textContent);
      if (!response.ok) return;
      localiseTimes(page);
      for (const id of ["results", "attempts"]) {
        const fresh = page.getElementById(id);
        if (fresh && fresh.innerHTML !== element(id).innerHTML) {
          element(id).replaceChildren(...fresh.childNodes);
        }
      }
      if (!element("pending")) return markFaultyLine(graded);
      [address, options] = [response.url, {}];
      await new Promise((resume) => setTimeout(resume, pause));
    }
  } catch {
    if (mine === latest) notify(form.dataset.offline);
  }
}

function setBusy(value) {
  busy = value;
  element("results").setAttribute("aria-busy", value);
  element("submit").setAttribute("aria-disabled", value); // `disabled` would drop the focus
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (busy) return;
  setBusy(true);
  notify("");
  const source = textarea.value;
  await refresh(form.action, { method: "POST", body: new URLSearchParams({ source }) }, source);
  setBusy(false);
  if (!element("notice").textContent) {
    element("results").firstElementChild.scrollIntoView({ block: "nearest" });
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit();
  }
});

document.addEventListener("click", (event) => {
  const { line, write, confirm: question } = event.target.closest("button")?.dataset ?? {};
  if (line) editor.goTo(Number(line));
  if (write !== undefined && textarea.value !== write && confirm(question)) editor.write(write);
});

textarea.addEventListener("input", () => {
  withStorage((storage) => storage.setItem(draftKey, textarea.value));
});

const served = textarea.defaultValue;
if (textarea.value === served && !("posted" in form.dataset)) {
  textarea.value = withStorage((storage) => storage.getItem(draftKey)) ?? served;
}
document.body.classList.add("scripted");
localiseTimes(document);
if (element("pending")) refresh(location.href, {}, served);
const bundle = "editor" in form.dataset && (await import("./editor.js").catch(console.warn));
if (bundle) {
  editor = bundle.enhance(textarea, element("script").nonce);
  document.body.classList.add("enhanced");
  markFaultyLine(served);
}
