// The list of fields.

import { drawCrop } from "./crops.js";
import { byId, canEdit, isUnchecked, keys, mayKeepBox, screen, shown, toneOf } from "./record.js";

export const rowOf = (key) => byId(`row-${key}`);
export const inputOf = (key) => rowOf(key).querySelector(".value");

const BLANKS = { clear: "Not on the form", cannot_read: "Can't read" };

/** What stands in place of a value. */
export function blankOf(field) {
  if (field.draft) return "";
  return BLANKS[field.decided] ?? (toneOf(field) === "flagged" ? "No value" : field.box ? "Left blank" : "Not found");
}

function standingOf(field) {
  if (field.draft) return "Not saved";
  if (field.saving) return screen.trouble || screen.conflict ? "Not saved" : "Saving";
  return field.standing || (isUnchecked(field) ? "To check" : "");
}

function remarkOn({ text, typed, understood, read }) {
  if (read === "") return text ? "Nothing could be read in this box." : "Nothing could be read in this box: type what it says.";
  if (read) return typed ? (read === text ? "" : `This box seems to say ${read}.`) : "Taken from the scan.";
  return understood && understood !== text ? `Understood as ${understood}.` : "";
}

function messageOf({ draft, needsBox, problem, decided, doubts, remark }) {
  if (draft) return draft.error ?? `${remarkOn(draft)} Enter saves, Esc cancels.`.trim();
  if (needsBox) return "Show where the form says this: click it, or drag round it.";
  return (decided ? [remark] : [...doubts, problem]).filter(Boolean).join(" ");
}

/** The other way out of what the message says, as a command and its button's words. */
function offerOf(field) {
  const { draft } = field;
  if (draft?.needsReason) return ["confirm", "Keep it, with a reason (Enter)"];
  if (draft?.replaces) return ["keep", `Keep ${draft.replaces} (Alt+K)`];
  return mayKeepBox(field) ? ["keep", "This box is right (Alt+K)"] : [];
}

// Writing even the same values to a row makes the browser lay it out again, so only rows that have changed are drawn.
const drawnAs = new WeakMap();

function drawRow(key, room) {
  const field = shown(key);
  const row = rowOf(key);
  const standing = standingOf(field);
  const look = JSON.stringify([field, standing, room, key === screen.selected, canEdit()]);
  if (drawnAs.get(row) === look) return;
  drawnAs.set(row, look);
  const part = (selector) => row.querySelector(selector);
  const [input, canvas] = [inputOf(key), part("canvas")];

  row.dataset.tone = toneOf(field);
  row.classList.toggle("selected", key === screen.selected);
  row.classList.toggle("needs-box", field.needsBox && !field.draft);
  // Setting a value that is already there would move the caret.
  if (input.value !== field.text) input.value = field.text;
  input.placeholder = blankOf(field);
  input.readOnly = !canEdit();
  input.setAttribute("aria-invalid", Boolean(field.draft?.error));
  for (const option of row.querySelectorAll(".option")) {
    option.setAttribute("aria-pressed", option.value === field.text);
    option.disabled = !canEdit();
  }
  // A row of options has no placeholder, so its blank is named here.
  const isUnanswered = field.options.length > 0 && !field.text && field.box && !BLANKS[field.decided];
  say(part(".standing"), [isUnanswered && blankOf(field), standing].filter(Boolean).join(" · "));
  say(part(".message"), messageOf(field));

  const [command, words] = canEdit() ? offerOf(field) : [];
  Object.assign(part(".remarks button"), { hidden: !command, textContent: words ?? "" }).dataset.do = command ?? "";

  canvas.hidden = !field.box;
  part(".no-crop").hidden = Boolean(field.box);
  say(part(".no-crop"), field.text || field.unread ? "No box" : "Not found on the form");
  if (field.box) drawCrop(canvas, field, room);
}

/** Live regions speak whenever they are written to, so only write what is new. */
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function drawRows() {
  const rooms = keys.map((key) => rowOf(key).querySelector(".crop").clientWidth);
  keys.forEach((key, index) => drawRow(key, rooms[index]));
}
