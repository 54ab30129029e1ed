// The small steps of the LTI pages that need a script.

const zones = document.querySelector("#zone[data-unchosen]");
const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zones && [...zones.options].some((option) => option.value === own)) zones.value = own;

document.querySelector("#picked")?.submit();

// The message holds nothing, and the platform's page may be on any host.
if (document.querySelector("#registered")) {
  (window.opener ?? window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
}
