// The patient banner, what is left to check, and whether everything is saved.

import { hasUnsaved } from "./outbox.js";
import {
  blocksSignOff, byId, canEdit, drafts, element, fields, isUnchecked, keys, offersSignOff, referral, screen, shown, waiting,
} from "./record.js";
import { say } from "./rows.js";

const ACTIONS = { confirm: "confirmed", clear: "not on the form", cannot_read: "can't read", undo: "undone" };
const TROUBLES = {
  offline: "The server cannot be reached. Keep this tab open and carry on: your work is saved as soon as it can be.",
  "signed-out": "Your sign-in has ended. Keep this tab open and sign in again in another: your work is then saved.",
};

function unsaved() {
  const line = (key, text) => `${fields.get(key).title}: ${text}`;
  return [
    ...waiting.flatMap(({ decisions, note, sign_off: signOff }) => {
      if (signOff) return "Sign-off";
      return note ? `Note: ${note.text}` : decisions.map(({ key, action, text }) => line(key, ACTIONS[action] ?? text));
    }),
    ...[...drafts].map(([key, { text }]) => line(key, text || "cleared")),
  ];
}

function drawSaving() {
  const stranded = !referral.editable && drafts.size > 0;
  const sentence = screen.conflict ?? TROUBLES[screen.trouble] ?? (stranded ? "This referral cannot be changed now." : "");
  const lines = unsaved();
  byId("trouble").hidden = !sentence;
  say(byId("trouble-sentence"), sentence);
  byId("trouble-list").replaceChildren(...(sentence ? lines : []).map((line) => element("li", {}, line)));
  byId("trouble-unsaved").hidden = !lines.length;
  byId("trouble-sign-in").hidden = screen.trouble !== "signed-out";
  byId("trouble-reload").hidden = !screen.conflict;
  byId("trouble-discard").hidden = !lines.length || !(screen.conflict || stranded);

  // Typing is no cause for alarm until it is refused, or left behind.
  const stuck = sentence ? lines.length : [...drafts].filter(([key, { error }]) => error || key !== screen.selected).length;
  const [tone, words] = stuck ? ["stuck", `${stuck} not saved`]
    : drafts.size ? ["editing", "Editing"]
    : waiting.length ? ["saving", "Saving…"]
    : ["saved", screen.savedOnce ? "All saved" : ""];
  for (const status of document.querySelectorAll(".save-status")) {
    status.dataset.tone = tone;
    say(status, words);
  }
  // The sign-in warning reads this, and does not leave a page that holds unsaved work.
  const halfWritten = [...document.querySelectorAll("dialog[open] [type=text]")].some((input) => input.value);
  document.body.dataset.unsaved = hasUnsaved() || halfWritten ? "true" : "";
}

export function drawStatus() {
  drawSaving();
  for (const slot of document.querySelectorAll("[data-patient]")) say(slot, referral.patient[slot.dataset.patient]);

  const all = keys.map(shown);
  const left = all.filter(isUnchecked).length;
  const required = all.filter((field) => field.required).length;
  byId("open-signoff")?.classList.toggle("primary", !left);

  const field = shown(screen.selected);
  for (const control of document.querySelectorAll("[data-edits]")) control.disabled = !canEdit();
  if (!referral.editable) return;
  say(byId("left-to-check"), left ? `${left} of ${required} left` : required ? "All checked" : "Nothing flagged");
  const onward = all.some(blocksSignOff) ? "Next" : "Sign off…";
  say(byId("confirm-label"), field.draft ? "Save" : field.decided || offersSignOff() ? onward : "Confirm");
  byId("undo").disabled ||= !field.decided && !field.draft;
  byId("place").setAttribute("aria-pressed", screen.placing);
  byId("placer").hidden = !screen.placing;
}
