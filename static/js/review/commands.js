// Every command, and the keys and buttons that give it.
// Letters and digits are never commands: they begin a correction. While someone is typing, no single key is one.

import { sketch } from "./boxes.js";
import { showHistory } from "./dialogs.js";
import {
  addNote, cancel, chooseOption, confirm, confirmAndStep, current, decideAndMoveOn, keep, select, step,
  stepOption, supply, type, typeOption, undoField, undoLast,
} from "./editing.js";
import { discard } from "./outbox.js";
import { nudge, setPanning, togglePlacing } from "./pointing.js";
import { byId, canEdit, referral, screen } from "./record.js";
import { inputOf } from "./rows.js";
import { openSignOff } from "./signoff.js";
import { fitWidth, pageAt, reveal, rotate, scan, showPage, zoomBy } from "./viewer.js";

const LOOKING = {
  confirm: () => confirm(),
  "confirm-and-step": confirmAndStep,
  cancel,
  next: () => step(1),
  previous: () => step(-1),
  "zoom-in": () => zoomBy(1.25),
  "zoom-out": () => zoomBy(0.8),
  fit: fitWidth,
  "rotate-left": () => rotate(-1),
  "rotate-right": () => rotate(1),
  "next-page": () => showPage(pageAt(scan.getBoundingClientRect().top + 30) + 1),
  "previous-page": () => showPage(pageAt(scan.getBoundingClientRect().top + 30) - 1),
  "hide-boxes": () => byId("hide-boxes").setAttribute("aria-pressed", scan.classList.toggle("bare")),
  history: showHistory,
  note: addNote,
  keys: () => byId("keys-dialog").showModal(),
  more: openMenu,
  reload: () => location.reload(),
  discard,
};

const EDITING = {
  edit: startTyping,
  clear: () => decideAndMoveOn("clear"),
  "cannot-read": () => decideAndMoveOn("cannot_read"),
  supply,
  undo: undoField,
  "undo-last": undoLast,
  place: togglePlacing,
  keep,
  "next-option": () => stepOption(1),
  "previous-option": () => stepOption(-1),
  "sign-off": openSignOff,
};

const WHILE_TYPING = { Enter: "confirm", "Shift+Enter": "confirm-and-step", Escape: "cancel", "Ctrl+Enter": "sign-off" };
const ON_A_ROW = {
  ...WHILE_TYPING, Delete: "clear", F2: "edit",
  ArrowDown: "next", ArrowUp: "previous", ArrowRight: "next-option", ArrowLeft: "previous-option",
};
const ANYWHERE = {
  "?": "keys", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", "*": "fit", "[": "rotate-left", "]": "rotate-right",
  "\\": "hide-boxes", PageDown: "next-page", PageUp: "previous-page", "Ctrl+Enter": "sign-off", "Ctrl+z": "undo-last",
  "Alt+c": "cannot-read", "Alt+s": "supply", "Alt+b": "place", "Alt+k": "keep",
  "Alt+n": "note", "Alt+h": "history", "Alt+m": "more",
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// Held down, any other key would decide one field after another.
const REPEATABLE = new Set(["next", "previous", "zoom-in", "zoom-out"]);
// A second tap of the Enter that signed one referral off must not confirm a field of the next.
const DOUBLE_TAP_MS = 400;

function run(name) {
  (LOOKING[name] ?? (canEdit() ? EDITING[name] : null))?.();
}

function openMenu() {
  const menu = document.querySelector(".menu");
  menu.open = true;
  menu.querySelector("a, button").focus();
}

function closeMenu() {
  const menu = document.querySelector(".menu");
  if (menu.contains(document.activeElement)) select(screen.selected, { show: false });
  menu.open = false;
}

function startTyping() {
  if (current().options.length) return;
  const input = inputOf(screen.selected);
  input.focus();
  input.setSelectionRange(input.value.length, input.value.length);
}

function nameOf(event) {
  // Windows reports AltGr as Ctrl and Alt, and on a Mac Alt changes the letter.
  if (event.ctrlKey && event.altKey) return event.key;
  if (event.altKey) return `Alt+${event.code.replace("Key", "").toLowerCase()}`;
  if (event.ctrlKey || event.metaKey) return `Ctrl+${event.key}`;
  return event.shiftKey && event.key === "Enter" ? "Shift+Enter" : event.key;
}

/** A character typed on a row replaces the value, as in a spreadsheet. The browser puts the character in. */
function typeOver(name) {
  if (current().options.length) {
    if (name.length === 1) typeOption(name);
  } else if (name.length === 1 || ["Backspace", "Dead", "Process", "Ctrl+v"].includes(name)) {
    inputOf(screen.selected).focus();
    inputOf(screen.selected).select();
  }
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.target.closest("dialog") || document.querySelector("dialog[open]")) return;
  const name = nameOf(event);
  if (name === "Escape" && document.querySelector(".menu[open]")) return closeMenu();
  if (name === "Enter" && performance.now() - screen.arrivedAt < DOUBLE_TAP_MS) return;
  const typing = event.target.matches(".value:not([readonly])");
  const onRow = !typing && event.target.matches(".row, .value, .option, body");
  const arrow = ARROWS[event.key];
  let command = typing ? WHILE_TYPING[name] : (onRow && ON_A_ROW[name]) || ANYWHERE[name];
  if (typing && !current().narrative && arrow?.[1]) command = ON_A_ROW[name];

  if (!typing && arrow && screen.placing) {
    const steps = event.ctrlKey || event.metaKey ? 10 : 1;
    nudge(arrow[0] * steps, arrow[1] * steps, event.shiftKey);
  } else if (onRow && arrow && event.shiftKey) scan.scrollBy(80 * arrow[0], 80 * arrow[1]);
  else if (onRow && name === " ") setPanning(true);
  else if (command) (!event.repeat || REPEATABLE.has(command)) && run(command);
  else return onRow && canEdit() && typeOver(name);
  event.preventDefault();
});
document.addEventListener("keyup", ({ key }) => key === " " && setPanning(false));
addEventListener("blur", () => setPanning(false));

document.addEventListener("focusin", ({ target }) => {
  const key = target.closest(".row")?.dataset.key;
  if (key && key !== screen.selected) select(key, { focus: false });
});
document.addEventListener("input", ({ target }) => target.matches(".value") && type(target.value));

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-do], [data-goto], [data-nudge], [data-unused], .option, .crop");
  if (!event.target.closest(".menu")) closeMenu();
  if (!control) return;
  const { do: command, goto, nudge: steps, unused } = control.dataset;
  control.closest("dialog")?.close();
  const key = goto ?? control.closest(".row")?.dataset.key;
  // After a click the keys go on working on the field. A keyboard user who tabbed to a button stays on it.
  if (key || event.detail) select(key ?? screen.selected, { show: Boolean(key) });
  if (control.matches(".option")) chooseOption(control.value);
  else if (steps) nudge(...JSON.parse(steps));
  else if (command) run(command);
  else if (unused) {
    const { page, box } = referral.unused[unused];
    reveal(page, box);
    sketch(page, box, "dragged");
  }
});
