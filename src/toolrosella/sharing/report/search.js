const box = document.querySelector("#search");
const rows = [...document.querySelectorAll("#searched tbody tr")];
const texts = rows.map((row) => row.textContent.toLowerCase());
function filter() {
  const words = box.value.toLowerCase().split(/\s+/);
  rows.forEach((row, at) => (row.hidden = !words.every((word) => texts[at].includes(word))));
  document.querySelector("#shown").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}
box.addEventListener("input", filter);
filter();
