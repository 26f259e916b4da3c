// Every fault of layout that a reader would see, as a list of sentences.
() => {
  const SLACK = 1; // In pixels.
  const LEAST_FONT = 9;
  const LEAST_CONTRAST = 4.5; // WCAG's level AA.
  const faults = [];
  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) faults.push("the page scrolls sideways");

  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  function luminance(layers) {
    for (const [colour, opacity] of layers) {
      Object.assign(canvas, { fillStyle: colour, globalAlpha: opacity });
      canvas.fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((level) =>
      level <= 10 ? level / 3294.6 : ((level / 255 + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  }
  const contrasts = new Map();
  function contrast(element) {
    const behind = [];
    let opacity = 1;
    for (let each = element; each; each = each.parentElement) {
      const style = getComputedStyle(each);
      if (style.backgroundColor !== "rgba(0, 0, 0, 0)") behind.unshift([style.backgroundColor, 1]);
      opacity *= style.opacity;
    }
    const ink = getComputedStyle(element)[element.closest("svg") ? "fill" : "color"];
    const key = String([behind, ink, opacity]);
    if (!contrasts.has(key)) {
      const ratio = luminance(behind) / luminance([...behind, [ink, opacity]]);
      contrasts.set(key, Math.max(ratio, 1 / ratio));
    }
    return contrasts.get(key);
  }

  const boxes = [];
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const element = node.parentElement;
    const text = JSON.stringify(node.data.trim().slice(0, 60));
    if (!node.data.trim() || !element.checkVisibility()) continue;
    const svg = element.closest("svg");
    const range = document.createRange();
    range.selectNodeContents(node);
    const lines = svg ? [element.getBoundingClientRect()] : range.getClientRects();
    const frame = element.closest("svg, th, td, .key-figures div, .part, main");
    const limits = frame.getBoundingClientRect();
    const size = parseFloat(getComputedStyle(element).fontSize) * (svg?.getScreenCTM().a ?? 1);
    if (size < LEAST_FONT) faults.push(`${text} is ${size.toFixed(1)} pixels high`);
    if (contrast(element) < LEAST_CONTRAST) faults.push(`${text} is too faint`);
    if (/[^…]…/.test(node.data) && !svg) faults.push(`${text} is cut short`);
    if (/\de\+0\d|(?<![\d.,])0\.0{4,}(?!\d)|\b(nan|inf|NaN|Infinity)\b/.test(node.data)) {
      faults.push(`${JSON.stringify(node.data)} has an ill-written number`);
    }
    for (const line of [...lines].filter((line) => line.width)) {
      const across = line.left < limits.left - SLACK || line.right > limits.right + SLACK;
      const down = line.top < limits.top - SLACK || line.bottom > limits.bottom + SLACK;
      if (across || (svg && down) || line.right > root.clientWidth) {
        faults.push(`${text} leaves its ${frame.localName}`);
      }
      // A line's box is taller than its letters, so neighbouring lines may touch.
      const inset = Math.min(line.height, size) / 5;
      const { left, right, top, bottom } = line;
      boxes.push({ text, node, left, right, top: top + inset, bottom: bottom - inset });
    }
  }

  boxes.sort((a, b) => a.top - b.top);
  boxes.forEach((a, place) => {
    for (let next = place + 1; boxes[next]?.top < a.bottom - SLACK; next++) {
      const b = boxes[next];
      const shared = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      if (a.node !== b.node && shared > SLACK) faults.push(`${a.text} overlaps ${b.text}`);
    }
  });
  return [...new Set(faults)];
}
