// What a person does to a field: choose it, type into it, decide it, take it back.

import { ask } from "./dialogs.js";
import { send } from "./outbox.js";
import {
  blocksSignOff, canEdit, changed, drafts, keys, mayKeepBox, offersSignOff, onOpen, post,
  referral, screen, shown, shownSaved,
} from "./record.js";
import { rowOf } from "./rows.js";
import { openSignOff } from "./signoff.js";
import { overview, reveal } from "./viewer.js";

const TYPING_PAUSE_MS = 200;
let decidedHere, letters, pause;

onOpen(() => {
  decidedHere = [];
  letters = { text: "", at: 0 };
});

export const current = () => shown(screen.selected);

export function select(key, { focus = true, show = true, block = "nearest" } = {}) {
  if (key !== screen.selected || (show && screen.untouched)) {
    Object.assign(screen, { selected: key, untouched: false, placing: false });
    letters.text = "";
    changed();
  }
  const { page, box, question, required } = current();
  if (show && box) reveal(page, box, question);
  // With nothing to point at, the person must search the page.
  else if (show && required) overview();
  if (!focus) return;
  rowOf(key).focus({ preventScroll: true });
  rowOf(key).scrollIntoView({ block });
}

export function step(by) {
  select(keys[keys.indexOf(screen.selected) + by] ?? screen.selected);
}

/**
 * Go to the next field that must be decided, or else to the sign-off. Each comes to the same place, to rest the eye.
 * A missing box is left for the sign-off to list: a jump back to it would take the keys that were meant for that.
 */
function moveOn() {
  const at = keys.indexOf(screen.selected);
  const next = [...keys.slice(at + 1), ...keys.slice(0, at)].find((key) => blocksSignOff(shown(key)));
  if (next) return select(next, { block: "center" });
  select(screen.selected, { show: false });
  openSignOff();
}

function decide(action, details = {}) {
  const key = screen.selected;
  drafts.delete(key);
  Object.assign(screen, { untouched: false, placing: false });
  if (action !== "undo") decidedHere.push(key);
  send({ decisions: [{ key, action, ...details }] });
}

/** Change the chosen field's draft. A draft that says what the field already says is no draft. */
export function draft(change) {
  const key = screen.selected;
  const { page, box, source, typed } = drafts.get(key) ?? {};
  const next = { text: current().text, page, box, source, typed, ...change };
  if (next.box || next.text !== shownSaved(key).text) drafts.set(key, next);
  else drafts.delete(key);
  changed();
  return next;
}

/** Ask the server what it makes of a draft. The answer is dropped if the draft has changed since. */
async function consult(asked, question, use) {
  const [key] = [...drafts].find(([, edit]) => edit === asked) ?? [];
  if (!key) return;
  const reply = await post(referral.urls.understand, { key, ...question });
  if (reply.status !== 200 || drafts.get(key) !== asked) return;
  use(reply);
  changed();
}

export function type(text) {
  const typed = draft({ text, typed: true });
  clearTimeout(pause);
  pause = setTimeout(() => consult(typed, { text }, ({ text: understood, error, needs_reason: needsReason }) => {
    Object.assign(typed, { understood, error, needsReason });
  }), TYPING_PAUSE_MS);
}

/** Letters choose among a field's options as they do in a list: by its start, or in turn if one letter is repeated. */
export function typeOption(letter) {
  const { options, text } = current();
  const starting = (start) => options.filter((option) => option.toLowerCase().startsWith(start));
  const run = (Date.now() - letters.at < 1000 ? letters.text : "") + letter.toLowerCase();
  const runsOn = run.length > 1 && starting(run).length > 0;
  letters = { text: runsOn ? run : letter.toLowerCase(), at: Date.now() };
  const matches = starting(letters.text);
  const repeated = !runsOn && run.at(-2) === letters.text;
  if (matches.length) draft({ text: matches[repeated ? (matches.indexOf(text) + 1) % matches.length : 0], typed: true });
}

export function stepOption(by) {
  const { options, text } = current();
  if (options.length) draft({ text: options.at((Math.max(options.indexOf(text), by > 0 ? -1 : 0) + by) % options.length), typed: true });
}

export function chooseOption(text) {
  draft({ text, typed: true });
  commit();
}

/** Give the chosen field a box, and offer what is written in it. `widen` lets one word stand for its whole value. */
export function point(page, box, { widen = false } = {}) {
  const before = current();
  // A value that a person has typed outranks anything that the machine reads.
  const typed = before.draft?.typed || before.needsBox;
  const pointed = draft({ page, box, typed, replaces: before.draft?.replaces });
  const earlier = shownSaved(before.key).text;
  consult(pointed, { page, box, widen, text: before.text }, (reply) => {
    Object.assign(pointed, { box: reply.box, read: reply.agrees ? pointed.text : reply.text });
    if (!typed && reply.text) Object.assign(pointed, { text: reply.text, replaces: reply.text === earlier ? null : earlier });
    // A box that says what the field already says needs no second step.
    const settles = reply.agrees && pointed.text === shownSaved(before.key).text;
    if (settles && screen.selected === before.key && !screen.placing) commit();
  });
}

/** Keep the value that a new box would replace, or the box that a new value has put in doubt. */
export function keep() {
  const { text, page, box, draft: edit } = current();
  if (edit?.replaces) draft({ text: edit.replaces, typed: true });
  else if (mayKeepBox(current())) decideAndMoveOn("correct", { text, page, box });
}

/** Save the draft, or confirm what is there. Returns whether that is the end of it. */
function commit(reason) {
  const field = current();
  const { draft: edit } = field;
  if (field.undoing || (edit?.error && !edit.needsReason)) return false;
  const problem = edit ? edit.error : !field.decided && field.problem;
  if (problem && !reason) {
    keepWithReason(problem);
    return false;
  }
  if (edit?.source) decide("supply", { text: edit.text, source: edit.source, reason });
  else if (edit?.text.trim()) decide("correct", { text: edit.text, page: edit.page, box: edit.box, reason });
  else if (edit) decide("clear");
  else if (!field.decided) decide("confirm", { reason });
  return true;
}

export function confirm(reason) {
  if (!canEdit()) step(1);
  else if (offersSignOff()) openSignOff();
  else if (commit(reason)) moveOn();
}

/** For checking fields that were not flagged, one after another. */
export function confirmAndStep() {
  if (!canEdit() || commit()) step(1);
}

function keepWithReason(problem) {
  ask("keep", { problem, value: current().text }, ({ reason }) => confirm(reason));
}

export function decideAndMoveOn(action, details) {
  decide(action, details);
  moveOn();
}

export function supply() {
  ask("supply", { text: current().draft?.text ?? "" }, (answer) => decideAndMoveOn("supply", answer));
}

export function addNote() {
  const key = screen.selected;
  if (!screen.signing) ask("note", {}, ({ text }) => send({ note: { key, text } }));
}

export function cancel() {
  drafts.delete(screen.selected);
  screen.placing = false;
  changed();
  select(screen.selected, { show: false });
}

export function undoField() {
  const field = current();
  if (field.draft) return cancel();
  if (!field.decided) return;
  if (decidedHere.includes(field.key)) decidedHere.splice(decidedHere.lastIndexOf(field.key), 1);
  decide("undo");
}

/** Take back the last thing done in this tab, wherever it was. */
export function undoLast() {
  if (!current().draft && decidedHere.length) select(decidedHere.at(-1));
  if (!current().decided && !current().draft) decidedHere.pop();
  undoField();
}
