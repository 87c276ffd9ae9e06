// A patient's pages nearly always run on, so a choice carries down to the pages that had the same patient.

const EVERY = "0";
const pages = [...document.querySelectorAll("#split select")];
const before = pages.map((page) => page.value);

pages.forEach((page, position) =>
  page.addEventListener("change", () => {
    const was = before[position];
    before[position] = page.value;
    if (page.value === EVERY || was === EVERY) return;
    for (let next = position + 1; before[next] === was; next++) pages[next].value = before[next] = page.value;
  }),
);
