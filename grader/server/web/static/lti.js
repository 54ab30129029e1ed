// The small steps of the LTI pages that need a script.

const zones = document.querySelector("#zone[data-unchosen]");
const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zones && [...zones.options].some((option) => option.value === own)) {
  zones.value = own;
  const due = document.querySelector("#due"); // that of an existing link, which comes in UTC
  if (due.value && due.value === due.defaultValue) {
    due.valueAsNumber -= new Date(due.valueAsNumber).getTimezoneOffset() * 60_000;
  }
}

document.querySelector("#picked")?.submit();

// The message holds nothing, and the platform's page may be on any host.
if (document.querySelector("#registered")) {
  (window.opener ?? window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
}
