// Warns before a sign-in ends, and hides the page once it has. The server keeps the clocks, so all tabs agree.
const IDLE_SECONDS = 15 * 60;
const WARN_SECONDS = 120;
const ASK_EVERY_SECONDS = 60;

const dialog = document.getElementById("session-warning");
const [title, text, button, signIn] = dialog.querySelectorAll("h2, p, button, a");
let timer;
let used = false;
let toldOfLimit = false;
let endsAt = Date.now() + IDLE_SECONDS * 1000;

function show(heading, sentence, action) {
  title.textContent = heading;
  text.textContent = sentence;
  button.textContent = action ?? "";
  button.hidden = !action;
  signIn.hidden = Boolean(action);
  if (!dialog.open) dialog.showModal();
}

function signedOut(unreachable) {
  if (!unreachable && !document.body.dataset.unsaved) {
    location.assign(`${signIn.href}?next=${encodeURIComponent(location.pathname + location.search)}`);
    return;
  }
  document.body.classList.add("signed-out");
  show("You are signed out", "Keep this tab open: it holds your work. Sign in again, then come back to it.");
}

function warn({ idle, in_all: inAll }) {
  document.body.classList.remove("signed-out");
  if (inAll <= WARN_SECONDS && !toldOfLimit) {
    show("You will be signed out soon", "A sign-in lasts 12 hours, and yours ends within 2 minutes.", "Carry on");
    dialog.addEventListener("close", () => (toldOfLimit = true), { once: true });
  } else if (idle <= WARN_SECONDS && idle < inAll) {
    show("Are you still there?", "To keep patients' records safe, you will be signed out within 2 minutes.", "Stay signed in");
  } else {
    dialog.close("answered");
  }
}

async function ask() {
  clearTimeout(timer);
  const headers = used ? {} : { "X-Background": "1" };
  used = false;
  let wait = 5;
  try {
    const reply = await fetch(dialog.dataset.url, { headers });
    const left = await reply.json();
    // Whoever signs in next at this computer must not inherit the page, or what is unsaved on it.
    if (reply.status === 401 || left.username !== dialog.dataset.username) {
      signedOut(false);
    } else {
      const seconds = Math.min(left.idle, left.in_all);
      endsAt = Date.now() + seconds * 1000;
      warn(left);
      if (seconds > WARN_SECONDS) wait = Math.min(seconds - WARN_SECONDS + 1, ASK_EVERY_SECONDS);
    }
  } catch {
    if (Date.now() > endsAt) signedOut(true);
  }
  clearTimeout(timer);
  timer = setTimeout(ask, wait * 1000);
}

// Reading a scan makes no request, yet it is not idleness.
for (const kind of ["keydown", "pointerdown", "wheel"]) {
  addEventListener(kind, () => (used = true), { capture: true, passive: true });
}
// The page's own shortcuts must not act on keys that are meant for the warning.
dialog.addEventListener("keydown", (event) => event.stopPropagation());
dialog.addEventListener("close", () => {
  if (dialog.returnValue !== "answered") ask();
  dialog.returnValue = "";
});
document.addEventListener("visibilitychange", () => document.hidden || ask());
timer = setTimeout(ask, ASK_EVERY_SECONDS * 1000);
