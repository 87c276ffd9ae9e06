// Sends saves one at a time and in order, each on the version that the last one made, and keeps trying.
// A save carries a token, so that sending it again after a lost reply changes nothing.

import { goTo } from "./next.js";
import { changed, drafts, fields, post, referral, screen, waiting } from "./record.js";

const stashName = () => `unsaved:${referral.user}:${referral.id}`;
const RETRY_MS = 2000;
let sending = null;

export const hasUnsaved = () => waiting.length > 0 || drafts.size > 0;

export function send(save) {
  const token = crypto.getRandomValues(new Uint8Array(16));
  waiting.push({ decisions: [], ...save, token: Array.from(token, (n) => n.toString(16).padStart(2, "0")).join("") });
  flush();
  changed();
}

/** Resolves once the outbox is empty. */
export function flush() {
  sending ??= drain().finally(() => (sending = null));
  return sending;
}

async function drain() {
  while (waiting.length && !screen.conflict) {
    const reply = await post(referral.urls.save, { ...waiting[0], version: referral.version, user: referral.user });
    screen.trouble = null;
    if (reply.status === 200) accept(reply);
    else if (reply.status === 400) refuse(waiting.shift(), reply);
    else if ([403, 404, 409].includes(reply.status)) screen.conflict = reply.detail;
    else screen.trouble = reply.status === 401 ? "signed-out" : "offline";
    changed();
    if (screen.trouble) await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
}

function accept(reply) {
  waiting.shift();
  Object.assign(referral, reply.referral);
  for (const field of reply.fields) Object.assign(fields.get(field.key), field);
  screen.savedOnce = true;
  if (reply.finished) location.assign(reply.next);
  else if (reply.next) goTo(reply.next);
}

function refuse(save, { detail, needs_reason: needsReason }) {
  if (save.sign_off || save.note) {
    screen.conflict = detail;
    if (save.note) waiting.unshift(save);
    return;
  }
  const [decision] = save.decisions;
  const later = waiting.findIndex((other) => other.decisions[0]?.key === decision.key);
  // An undo of a refused decision must not take back the one before it.
  if (waiting[later]?.decisions[0].action === "undo") waiting.splice(later, 1);
  else if (later < 0 && decision.action !== "undo" && !drafts.has(decision.key)) {
    drafts.set(decision.key, { ...asDraft(decision), error: detail, needsReason });
  }
}

function asDraft({ key, action, text, page, box, source }) {
  return { text: action === "confirm" ? fields.get(key).text : (text ?? ""), page, box, source, typed: true };
}

/** Take up what was unsaved when this tab was last reloaded. */
export function recover() {
  const stash = JSON.parse(sessionStorage.getItem(stashName()));
  sessionStorage.removeItem(stashName());
  if (!stash) return;
  const saves = stash.waiting.filter((save) => !save.sign_off);
  if (referral.editable && stash.version === referral.version) {
    waiting.push(...saves);
  } else {
    // The referral has moved on, so what was typed is offered again and not applied to values that nobody has seen.
    waiting.push(...saves.filter((save) => save.note));
    for (const decision of saves.flatMap((save) => save.decisions).filter(({ key }) => fields.has(key))) {
      const [draft, field] = [asDraft(decision), fields.get(decision.key)];
      if (decision.action === "undo") drafts.delete(field.key);
      else if (draft.text !== field.text || (draft.box && !field.decided)) drafts.set(field.key, draft);
    }
  }
  // A change of type takes fields away.
  for (const [key, draft] of stash.drafts) if (fields.has(key)) drafts.set(key, draft);
  flush();
}

export function discard() {
  drafts.clear();
  waiting.length = 0;
  changed();
}

addEventListener("beforeunload", (event) => {
  if (hasUnsaved() && !screen.conflict) event.preventDefault();
});
// The only time that a patient's details are put in the browser's storage. They go when the tab does.
addEventListener("pagehide", () => {
  if (hasUnsaved()) sessionStorage.setItem(stashName(), JSON.stringify({ version: referral.version, waiting, drafts: [...drafts] }));
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
