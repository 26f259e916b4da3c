const element = (id) => document.getElementById(id);
const percent = (share) => (Number.isNaN(share) ? "n/a" : (100 * share).toFixed(1) + "%");

function update() {
  const place = element("slider").valueAsNumber;
  const [positives, negatives] = [curve.tp[0], curve.fp[0]];
  const [tp, fp] = [curve.tp[place], curve.fp[place]];
  const cells = { tp, fp, fn: positives - tp, tn: negatives - fp };
  for (const [name, count] of Object.entries(cells)) {
    const share = count / (name === "tp" || name === "fn" ? positives : negatives);
    element(name).textContent = count.toLocaleString("en", { maximumSignificantDigits: 8 });
    element(name).style.setProperty("--shade", share);
  }
  const cost = element("cost-fp").value * fp + element("cost-fn").value * cells.fn;
  element("threshold").textContent = curve.thresholds[place];
  element("precision").textContent = percent(tp / (tp + fp));
  element("recall").textContent = percent(tp / positives);
  element("cost").textContent = (cost / (positives + negatives)).toLocaleString("en", { maximumSignificantDigits: 3 });
}

element("explorer").addEventListener("input", update);
element("explorer").hidden = false;
update();
