// The boxes over the scan.

import { grown, height, width } from "./geometry.js";
import { keys, referral, screen, shown, showsNoValue, toneOf } from "./record.js";
import { scan, sheetOf } from "./viewer.js";

/** Outlines stand a little off the ink, so as not to hide a stroke or a decimal point. */
export const outlineOf = (box) => grown(box, 0.004, 0.0028);

function rectangle(box, className) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", "rect");
  const sizes = { x: box[0], y: box[1], width: width(box), height: height(box) };
  for (const [name, fraction] of Object.entries(sizes)) made.setAttribute(name, `${100 * fraction}%`);
  made.setAttribute("class", className);
  return made;
}

export function drawBoxes() {
  const layers = referral.pages.map(() => []);
  for (const { page, box } of referral.unused) layers[page - 1].push(rectangle(outlineOf(box), "outline unused"));
  for (const field of keys.map(shown).filter(({ box }) => box)) {
    const state = `${toneOf(field)}${showsNoValue(field) ? " blank" : ""}${field.key === screen.selected ? " selected" : ""}`;
    const evidence = rectangle(field.box, `evidence ${state}`);
    evidence.dataset.field = field.key;
    if (field.key === screen.selected) layers[field.page - 1].unshift(rectangle(outlineOf(outlineOf(field.box)), "halo"));
    layers[field.page - 1].push(rectangle(outlineOf(field.box), `outline ${state}`), evidence);
  }
  layers.forEach((layer, index) => sheetOf(index + 1).querySelector(".boxes").replaceChildren(...layer));
}

/** Show one passing shape: a drag under way, or the word under the pointer. With no box, show none. */
export function sketch(page, box, kind) {
  scan.querySelector(".sketch")?.remove();
  if (box) sheetOf(page).querySelector("svg").append(rectangle(box, `sketch ${kind}`));
}
