// What the screen knows. A field is shown as the server last gave it, then the saves on their way, then any draft.

import { csrfHeader } from "../csrf.js";

export let referral, fields, keys, screen;
/** Edits that Enter has not yet saved, or that the server refused, by key: { text, page, box, error, … }. */
export const drafts = new Map();
/** Saves that the server has not yet acknowledged, oldest first. */
export const waiting = [];

const [openers, listeners] = [[], []];
/** One page shows one referral after another. Whatever a module keeps about a referral, it must set afresh here. */
export const onOpen = (opener) => openers.push(opener);
export const onChange = (listener) => listeners.push(listener);
export const changed = () => listeners.forEach((listener) => listener());

export function open() {
  referral = JSON.parse(byId("referral").textContent);
  fields = new Map(referral.fields.map((field) => [field.key, field]));
  keys = [...fields.keys()];
  screen = { selected: keys[0], untouched: false, placing: false, signing: false, trouble: null, conflict: null, savedOnce: false };
  drafts.clear();
  openers.forEach((opener) => opener());
}

export const canEdit = () => referral.editable && !screen.conflict && !screen.signing;
export const byId = (id) => document.getElementById(id);

const placed = (page, box) => ({ page, box, supported: true, heading: null });

function foresee(field, { action, text = "", page, box }) {
  const next = { ...field, decided: action, saving: true };
  if (action === "confirm") return next;
  if (action === "undo") return { ...next, decided: null, undoing: true };
  return { ...next, text, problem: null, needsBox: false, undoing: false, ...(box && placed(page, box)) };
}

export function shownSaved(key) {
  const decisions = waiting.flatMap((save) => save.decisions).filter((decision) => decision.key === key);
  return decisions.reduce(foresee, fields.get(key));
}

export function shown(key) {
  const field = shownSaved(key);
  const draft = drafts.get(key);
  const now = draft ? { ...field, draft, text: draft.text, ...(draft.box && placed(draft.page, draft.box)) } : field;
  return now.page === now.questionPage ? now : { ...now, question: null };
}

/** Whether the field's box only says where to look. Such a box is drawn dashed, never as evidence. */
export const showsNoValue = (field) => !field.text || !field.supported;
/** Whether the box is only round the printed question, and so cannot be the evidence for any answer. */
export const isOnQuestion = (field) => String(field.box) === String(field.question);
export const mayKeepBox = (field) => field.needsBox && !field.draft && field.box && !isOnQuestion(field);
export const isUnchecked = (field) => field.required && !field.decided;
export const blocksSignOff = (field) => isUnchecked(field) || Boolean(field.draft);

/** On a referral that asked for nothing, the first Enter must not pass for a check of whichever field came first. */
export const offersSignOff = () => screen.untouched && !drafts.size;

export function toneOf(field) {
  if (field.draft?.error) return "refused";
  if (field.draft) return "draft";
  if (isUnchecked(field)) return field.doubts.length ? "flagged" : "due";
  return field.decided ? "decided" : "unopened";
}

/** Resolves to the reply's status and JSON. The status is 0 if nothing usable came back. */
export async function post(url, body, headers = {}) {
  try {
    const reply = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json", Accept: "application/json", ...csrfHeader(), ...headers },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(15_000),
    });
    return { ...(await reply.json()), status: reply.status };
  } catch {
    return { status: 0 };
  }
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
