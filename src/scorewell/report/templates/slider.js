const element = (id) => document.getElementById(id);
const within = (selector) => [...element("explorer").querySelectorAll(selector)];
const slider = element("slider");
let shown = own;

function show(setting) {
  const [figures, cells, shades] = (shown = setting);
  const outputs = within("[data-figure]");
  for (const output of outputs) output.textContent = figures[output.dataset.figure];
  within("td").forEach((cell, place) => {
    cell.textContent = cells[place];
    cell.style.setProperty("--shade", shades[place]);
  });
  const spoken = outputs.map((output) => `${output.dataset.figure} ${output.textContent}`);
  slider.setAttribute("aria-valuetext", spoken.join(", "));
  const isOwn = figures.Threshold === own[0].Threshold;
  element("own-caption").hidden = !isOwn;
  element("tried-caption").hidden = isOwn;
  showCost();
}

function showCost() {
  const mistakes = shown[3];
  const cost = element("cost-fp").value * mistakes.fp + element("cost-fn").value * mistakes.fn;
  element("cost").textContent = cost.toLocaleString("en", { maximumSignificantDigits: 3 });
}

slider.addEventListener("input", () => show(settings[slider.valueAsNumber]));
function reset() {
  slider.value = slider.defaultValue;
  show(own);
}
element("reset").addEventListener("click", reset);
addEventListener("beforeprint", reset); // Paper must show the threshold that the report is of.
for (const input of within(".costs input")) input.addEventListener("input", showCost);
for (const controls of within(".controls, .costs")) controls.hidden = false;
show(own);
