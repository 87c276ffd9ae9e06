// Puts the next referral's screen in place of this one, which takes half the time of loading it as a new page.

import { byId, open, screen } from "./record.js";

export async function goTo(address) {
  const html = await fetch(address, { signal: AbortSignal.timeout(5000) }).then((reply) => reply.text(), () => "");
  const next = new DOMParser().parseFromString(html, "text/html");
  if (!next.getElementById("review")) return location.assign(address);
  byId("review").replaceWith(next.getElementById("review"));
  history.pushState(null, "", address);
  document.title = next.title;
  open();
  screen.arrivedAt = performance.now();
}

addEventListener("popstate", () => location.reload());
