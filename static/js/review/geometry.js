// A box is [left, top, right, bottom] and a point is [x, y], both in fractions of the upright page.

export const clamp = (number, low, high) => Math.min(Math.max(number, low), high);
export const width = (box) => box[2] - box[0];
export const height = (box) => box[3] - box[1];
const holds = (box, [x, y]) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3];
export const grown = (box, across, down) => [box[0] - across, box[1] - down, box[2] + across, box[3] + down];
export const scaled = (box, across, down) => box.map((edge, index) => edge * (index % 2 ? down : across));

export function around(...shapes) {
  const [xs, ys] = [0, 1].map((axis) => shapes.flat().filter((_, index) => index % 2 === axis));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/** Where a point lands when its page is given that many quarter turns clockwise. */
export function turnedPoint([x, y], quarters) {
  return [[x, y], [1 - y, x], [1 - x, 1 - y], [y, 1 - x]].at(quarters % 4);
}

export function turned(box, quarters) {
  return around(turnedPoint(box.slice(0, 2), quarters), turnedPoint(box.slice(2), quarters));
}

/** Of the things whose `box` holds the point, the smallest. */
export function smallestAt(things, point) {
  const area = ({ box }) => width(box) * height(box);
  return things.filter(({ box }) => holds(box, point)).sort((one, other) => area(one) - area(other))[0];
}
