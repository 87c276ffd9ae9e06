// Keeps the claim while the person is really here, and notices when the referral changes under this tab.

import { changed, post, referral, screen, waiting } from "./record.js";

const EVERY_MS = 15_000;
let used = true;

async function beat() {
  const [asked, active] = [referral, used];
  used = false;
  const reply = await post(referral.urls.pulse, { active }, { "X-Background": "1" });
  if (reply.status !== 200 || asked !== referral || screen.signing) return;
  // While a save is on its way, a newer version may be this tab's own.
  if (referral.editable && !waiting.length && (reply.version > referral.version || reply.obstacle)) {
    screen.conflict ??= reply.obstacle ?? "This referral has been changed in another tab, or by someone else.";
    changed();
  }
}

for (const kind of ["keydown", "pointerdown", "wheel"]) {
  addEventListener(kind, () => (used = true), { capture: true, passive: true });
}
document.addEventListener("visibilitychange", () => document.hidden || beat());
setInterval(beat, EVERY_MS);
