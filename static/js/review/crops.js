// A field's evidence with its question, cut from the page image that the viewer already holds.

import { around, clamp, grown, height, scaled, width } from "./geometry.js";
import { referral } from "./record.js";
import { whenLoaded } from "./viewer.js";

// A crop is drawn as if the page's short side were this many CSS pixels, or no fewer than the second number.
const [FULL_SIZE, SMALLEST] = [940, 620];
const [LOWEST, TALLEST] = [44, 132];
const PAD = 6;
const GAP = 6;

/** The strips that make up a crop: each shows `region` of the page, in its pixels, at `scale`, from `x` across. */
function plan(field, room) {
  const page = referral.pages[field.page - 1];
  const unit = 1 / Math.min(page.width, page.height);
  const [full, smallest] = [FULL_SIZE * unit, SMALLEST * unit];
  const answer = scaled(field.box, page.width, page.height);
  // A tick means nothing without the word beside it, which may be on either side.
  const isMark = field.options.length > 0 || width(answer) < 0.03 / unit;
  const context = grown(answer, (isMark ? 0.06 : 0.008) / unit, 0);
  const fitting = (region, across, down) => Math.min(full, (across - 2 * PAD) / width(region), (down - PAD) / height(region));
  const strip = (region, scale, x, across) => ({ region, scale, x, across });

  if (!field.question) return { answer, strips: [strip(context, fitting(context, room, TALLEST), 0, room)] };
  const question = scaled(field.question, page.width, page.height);
  const both = around(question, context);
  const together = fitting(both, room, Math.min(TALLEST, Math.max(LOWEST + 8, height(answer) * full + 32)));
  const scale = fitting(context, room, TALLEST);
  if (together >= Math.min(1.15 * smallest, 0.9 * scale)) return { answer, strips: [strip(both, together, 0, room)] };

  // Far apart, the two are shown side by side, with a break between them.
  const forAnswer = width(context) * scale + 2 * PAD;
  const forQuestion = room - forAnswer - GAP;
  if (forQuestion < 70) return { answer, strips: [strip(context, scale, 0, room)] };
  const small = clamp(fitting(question, forQuestion, LOWEST), smallest, 0.9 * full);
  const used = Math.min(forQuestion, Math.max(width(question) * small + 2 * PAD, room / 3));
  return { answer, strips: [strip(question, small, 0, used), strip(context, scale, used + GAP, room - used - GAP)] };
}

function paint(canvas, image, { answer, strips }, [across, down], dashed) {
  const density = Math.max(2, devicePixelRatio);
  Object.assign(canvas, { width: across * density, height: down * density });
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  pen.imageSmoothingQuality = "high";
  for (const strip of strips) {
    const { region, scale, x } = strip;
    const spare = strip.across - width(region) * scale;
    const left = region[0] - clamp(spare / 2, PAD, strips.length > 1 ? PAD : 4 * PAD) / scale;
    const top = (region[1] + region[3] - down / scale) / 2;
    pen.fillStyle = "#fff";
    pen.fillRect(x, 0, strip.across, down);
    pen.drawImage(image, left, top, strip.across / scale, down / scale, x, 0, strip.across, down);
    if (strip !== strips.at(-1)) continue;
    const outline = grown(scaled([answer[0] - left, answer[1] - top, answer[2] - left, answer[3] - top], scale, scale), 3, 2.5);
    Object.assign(pen, { strokeStyle: "#1a6fd0", fillStyle: "#1a6fd012", lineWidth: 1.5 });
    pen.setLineDash(dashed ? [4, 3] : []);
    pen.roundRect(x + outline[0], outline[1], width(outline), height(outline), 3);
    pen.fill();
    pen.stroke();
  }
}

// Only the crops in or near the view are painted, so that the screen opens without waiting for the rest.
const jobs = new WeakMap();
const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    watcher.unobserve(target);
    const job = jobs.get(target);
    whenLoaded(job.page, (image) => jobs.get(target) === job && paint(target, image, job.layout, job.size, job.dashed));
  }
}, { scrollMargin: "200px" });

/** Size the canvas for the field's evidence, `room` CSS pixels wide, and paint it when it can be seen. */
export function drawCrop(canvas, field, room) {
  const dashed = !field.text || (field.needsBox && !field.draft?.box);
  const signature = JSON.stringify([field.page, field.box, dashed, room]);
  if (jobs.get(canvas)?.signature === signature) return;
  const layout = plan(field, room);
  const { region, scale } = layout.strips.at(-1);
  const size = [room, Math.round(clamp(height(region) * scale + PAD, LOWEST, TALLEST))];
  canvas.style.height = `${size[1]}px`;
  jobs.set(canvas, { signature, page: field.page, layout, size, dashed });
  watcher.observe(canvas);
}
