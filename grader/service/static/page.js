// Keeps the draft, and submits without a reload. The server renders all that is shown.
const form = document.getElementById("form");
const textarea = form.elements.source;
const element = (id) => document.getElementById(id);
const draftKey = `grader:${form.dataset.draft}`;
const served = textarea.defaultValue;
let busy = false;
let graded = served; // the text that the results are for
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

function markOutdated() {
  element("results").classList.toggle("outdated", textarea.value !== graded);
}

function markFaultyLine() {
  const line = Number(element("results").querySelector("[data-line]")?.dataset.line);
  editor.mark(textarea.value === graded ? line : 0);
}

/** The server's page, or else only a notice: a proxy may have answered, or nobody. */
async function load(address, options) {
  try {
    const response = await fetch(address, { ...options, headers: { Accept: "text/html" } });
    if (response.status === 413) return { notice: form.dataset.tooLong };
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const notice = page.getElementById("notice").textContent;
    return response.ok ? { page, url: response.url } : { notice, passing: response.status >= 500 };
  } catch {
    return { notice: form.dataset.offline, passing: true };
  }
}

function takeChangedParts(page) {
  localiseTimes(page);
  for (const id of ["results", "attempts"]) {
    const fresh = page.getElementById(id);
    if (fresh && fresh.innerHTML !== element(id).innerHTML) {
      element(id).replaceChildren(...fresh.childNodes);
    }
  }
}

/** Fetches the page anew until `source` has its results. A saved attempt outlasts an outage. */
async function refresh(address, options, source) {
  const mine = ++latest;
  for (let pause = 100; ; pause = Math.min(2 * pause, 3000)) {
    const { page, url, notice, passing } = await load(address, options);
    if (mine !== latest) return;
    if (page) {
      takeChangedParts(page);
      graded = source;
      markOutdated();
      if (!element("pending")) return markFaultyLine();
      [address, options] = [url, {}];
    } else if (options.method || !passing) {
      return notify(notice);
    }
    await new Promise((resume) => setTimeout(resume, pause));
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
  const news = element("notice").textContent ? element("notice") : element("results").firstElementChild;
  news.scrollIntoView({ block: "nearest" });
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
  markOutdated();
});

if (textarea.value === served && !("posted" in form.dataset)) {
  textarea.value = withStorage((storage) => storage.getItem(draftKey)) ?? served;
}
document.body.classList.add("scripted");
localiseTimes(document);
markOutdated();
if (element("pending")) refresh(location.href, {}, served);
const bundle = "editor" in form.dataset && (await import("./editor.js").catch(console.warn));
if (bundle) {
  editor = bundle.enhance(textarea, element("script").nonce);
  document.body.classList.add("enhanced");
  markFaultyLine();
}
