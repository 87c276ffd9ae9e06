// The review screen starts here. Whenever the record changes, each part is drawn again from it.

import { drawBoxes } from "./boxes.js";
import "./commands.js";
import { select } from "./editing.js";
import { recover } from "./outbox.js";
import { drawPlacing } from "./pointing.js";
import "./pulse.js";
import { blocksSignOff, changed, keys, onChange, onOpen, open, referral, screen, shown } from "./record.js";
import { drawRows, rowOf } from "./rows.js";
import { drawSignOff } from "./signoff.js";
import { drawStatus } from "./status.js";

[drawRows, drawBoxes, drawPlacing, drawStatus, drawSignOff].forEach(onChange);
addEventListener("resize", changed);

onOpen(() => {
  recover();
  const asked = keys.find((key) => location.hash === `#row-${key}`);
  const first = asked ?? keys.find((key) => blocksSignOff(shown(key)));
  Object.assign(screen, { selected: first ?? keys[0], untouched: !first });
  changed();
  if (first) select(first);
  else rowOf(keys[0]).focus({ preventScroll: true });
  document.body.dataset.ready = referral.id;
});
open();
