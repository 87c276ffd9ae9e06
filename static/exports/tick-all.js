// The tick box in a table's heading, which ticks every row.

for (const all of document.querySelectorAll("[data-tick-all]")) {
  all.hidden = false;
  all.addEventListener("change", () => {
    for (const box of all.closest("table").querySelectorAll("tbody [type=checkbox]")) box.checked = all.checked;
  });
}
