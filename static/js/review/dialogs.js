// The small dialogs: a reason, a source, a note, a field's history.

import { byId, changed, fields, referral, screen } from "./record.js";

function openDialog(name, words) {
  const dialog = byId(`${name}-dialog`);
  const all = { title: fields.get(screen.selected).title, ...words };
  for (const slot of dialog.querySelectorAll("[data-say]")) slot.textContent = all[slot.dataset.say];
  dialog.showModal();
  return dialog;
}

/** Open a dialog's form with these words and values, and hand over what the person submits. */
export function ask(name, words, use) {
  const dialog = openDialog(name, words);
  const form = dialog.querySelector("form");
  // A dialog that was closed by mistake opens again as it was left, unless it is now about another field.
  if (form.dataset.about !== screen.selected) form.reset();
  form.dataset.about = screen.selected;
  for (const [control, value] of Object.entries(words)) if (value && form.elements[control]) form.elements[control].value = value;
  form.onsubmit = (event) => {
    event.preventDefault();
    const answers = Object.fromEntries(new FormData(form));
    form.reset();
    dialog.close();
    use(answers);
  };
}

export async function showHistory() {
  const list = openDialog("history", {}).querySelector(".history");
  list.textContent = "Loading…";
  const reply = await fetch(`${referral.urls.history}?key=${screen.selected}`).catch(() => null);
  if (reply?.ok) list.innerHTML = await reply.text();
  else list.textContent = "The history could not be loaded. Check the network, and try again.";
}

document.addEventListener("input", ({ target }) => target.closest("dialog form") && changed());
document.addEventListener("click", ({ target }) => target.closest("[data-close]")?.closest("dialog").close());
