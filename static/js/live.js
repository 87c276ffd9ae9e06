// What every htmx request needs.

import { csrfHeader } from "./csrf.js";

document.addEventListener("htmx:configRequest", ({ detail }) => Object.assign(detail.headers, csrfHeader()));

// A list that has silently stopped refreshing looks like a quiet day, so say when a request fails.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  document.getElementById("out-of-date").hidden = Boolean(detail.successful);
});
