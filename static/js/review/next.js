// Puts the next referral's screen in place of this one, which takes half the time of loading it as a new page.

import { byId, open, screen } from "./record.js";

export async function goTo(address) {
  const html = await fetch(address, { signal: AbortSignal.timeout(5000) }).then((reply) => reply.text(), () => "");
  const next = new DOMParser().parseFromString(html, "text/html");
  // After an upgrade, this script may not suit the new page.
  const scriptOf = (page) => page.getElementById("review-script")?.getAttribute("src");
  if (scriptOf(next) !== scriptOf(document)) return location.assign(address);
  byId("review").replaceWith(next.getElementById("review"));
  // The browser asks for the new pages at the first pause. Pausing here lets them travel while the rows are drawn.
  await null;
  history.pushState(null, "", address);
  document.title = next.title;
  open();
  screen.arrivedAt = performance.now();
}

addEventListener("popstate", () => location.reload());
