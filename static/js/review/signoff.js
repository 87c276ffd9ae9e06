// The last look: who the patient is, what the referrer wrote, and what nobody has opened.

import { drawCrop } from "./crops.js";
import { flush, send } from "./outbox.js";
import { blocksSignOff, byId, canEdit, element, keys, onOpen, referral, screen, shown } from "./record.js";
import { blankOf } from "./rows.js";

let dialog, identity, button, seen;

function link(field, text = field.title) {
  const made = element("button", { type: "button", className: "button link" }, text);
  made.dataset.goto = field.key;
  return made;
}

function fill(id, chosen, render) {
  byId(id).hidden = !chosen.length;
  byId(id).querySelector("[data-list]").replaceChildren(...chosen.map(render));
}

function withCrop(field) {
  const crop = element("div", { className: "crop" }, field.box ? element("canvas") : element("span", { className: "no-crop" }, "No box: find it on the scan"));
  const value = element("div", {}, element("span", { className: "title" }, field.title), element("strong", {}, field.text || blankOf(field)));
  return element("li", {}, crop, value);
}

export function drawSignOff() {
  if (!dialog.open) return;
  if (screen.conflict) return dialog.close();
  if (screen.signing) return;
  const all = keys.map(shown);
  const who = referral.identity.map(shown);
  const blocking = all.filter(blocksSignOff);
  const unopened = all.filter((field) => !field.decided && !field.identity && !blocksSignOff(field));

  // The tick is for these values and no others.
  const signature = JSON.stringify(who.map(({ text, box }) => [text, box]));
  if (signature !== seen) {
    identity.checked = false;
    fill("signoff-identity", who, withCrop);
    byId("signoff-identity").querySelectorAll(".crop").forEach((crop, index) => {
      if (who[index].box) drawCrop(crop.firstChild, who[index], crop.clientWidth);
    });
  }
  seen = signature;

  const item = (field) => element("li", {}, link(field));
  fill("signoff-blocking", blocking, item);
  fill("signoff-boxless", all.filter((field) => field.needsBox && !field.draft), item);
  fill("signoff-narrative", all.filter((field) => field.narrative && field.text), (field) => element("p", {}, field.text));
  fill("signoff-unopened", unopened.filter((field) => field.text && !field.narrative), (field) => element("li", {}, link(field), element("strong", {}, field.text)));
  fill("signoff-blank", unopened.filter((field) => !field.text), item);
  button.disabled = blocking.length > 0 || !identity.checked;
}

export function openSignOff() {
  if (!canEdit() || dialog.open) return;
  dialog.showModal();
  seen = null;
  drawSignOff();
  // Never the button: one Enter too many must not sign a referral off.
  const first = byId("signoff-blocking").querySelector("button");
  (first ?? identity).focus();
}

function identityTicked() {
  drawSignOff();
  if (!button.disabled) button.focus();
}

function tickByKey(event) {
  if (event.key.toLowerCase() !== "i" || event.ctrlKey || event.metaKey) return;
  identity.checked = true;
  identityTicked();
}

async function signOff() {
  // An earlier save may yet be refused, and then the referral is not what the person meant to sign.
  await flush();
  if (!dialog.open || button.disabled || !canEdit()) return;
  screen.signing = true;
  const unconfirmed = keys.map(shown).filter((field) => field.identity && !field.decided);
  send({ decisions: unconfirmed.map(({ key }) => ({ key, action: "confirm" })), sign_off: true });
}

onOpen(() => {
  [dialog, identity, button] = ["signoff-dialog", "identity-checked", "sign-off"].map(byId);
  identity.addEventListener("change", identityTicked);
  dialog.addEventListener("keydown", tickByKey);
  button.addEventListener("click", signOff);
});
