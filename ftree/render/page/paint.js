// The tree's markup. Cards and labels come ready made, with their text escaped, from cards.py.

const ACCENT = "#1c2430";

// One band a class, as thick as its rows. The twin of _ribbon in svg.py.
function ribbon(node, sizes) {
  const start = node.parent.x + sizes.card;
  const [middle, bent] = [start + sizes.bend / 2, start + sizes.bend];
  let left = node.parent.y + node.offset;
  let right = node.y - node.stripes.reduce((sum, [, thick]) => sum + thick, 0) / 2;
  return node.stripes.map(([colour, thick]) => {
    const shape =
      `M${start} ${left}C${middle} ${left} ${middle} ${right} ${bent} ${right}H${node.x}v${thick}` +
      `H${bent}C${middle} ${right + thick} ${middle} ${left + thick} ${start} ${left + thick}z`;
    left += thick;
    right += thick;
    const edge = Math.min(1.2, thick);
    return `<path d="${shape}" fill="${colour}" stroke="${colour}" stroke-width="${edge}"/>`;
  }).join("");
}

// A line through the middle of the node's ribbon.
function thread(node, sizes) {
  const start = node.parent.x + sizes.card;
  const middle = start + sizes.bend / 2;
  const thick = node.stripes.reduce((sum, [, each]) => sum + each, 0);
  const from = node.parent.y + node.offset + thick / 2;
  return (
    `M${start} ${from}C${middle} ${from} ${middle} ${node.y} ${start + sizes.bend} ${node.y}` +
    `H${node.x}`
  );
}

function foldButton(node, sizes) {
  if (!node.children.length) return "";
  const words = node.open ? "−" : `+${node.leaves}`;
  const width = node.open ? 18 : 12 + 7 * words.length;
  const hint = node.open ? "Fold" : `Unfold ${node.leaves} leaves`;
  return (
    `<g class="fold${node.open ? "" : " folded"}" ` +
    `transform="translate(${sizes.card - 7} ${node.cardHeight / 2 - 9})"><title>${hint}</title>` +
    `<rect width="${width}" height="18" rx="9" fill="${ACCENT}"/><text x="${width / 2}" y="13" ` +
    `fill="#fff" font-size="11" text-anchor="middle">${words}</text></g>`
  );
}

function card(node, sizes, classes) {
  let label = "";
  if (node.parent) {
    const from = node.parent.x + sizes.card + sizes.bend;
    const left = (from - node.x - sizes.labelGap - node.labelWidth) / 2;
    const top = (node.cardHeight - node.labelHeight) / 2;
    label = `<g class="answer" transform="translate(${left} ${top})">${node.label}</g>`;
  }
  return (
    `<g class="node ${classes}" data-node="${node.id}" ` +
    `transform="translate(${node.x} ${node.y - node.cardHeight / 2})">${label}` +
    `<g class="card">${node.card}</g><rect class="ring" x="-2" y="-2" width="${sizes.card + 4}" ` +
    `height="${node.cardHeight + 4}" rx="10"/>${foldButton(node, sizes)}</g>`
  );
}

function lines(nodes, sizes, colour, width) {
  const shape = nodes.filter((node) => node.parent).map((node) => thread(node, sizes)).join("");
  return (
    `<path d="${shape}" fill="none" stroke="${colour}" stroke-width="${width}" ` +
    `vector-effect="non-scaling-stroke"/>`
  );
}

// `path` is the set of nodes to mark; with `fade`, all others step back.
function paintNear(nodes, sizes, { path, selected, fade }) {
  const faded = (node) => fade && !path.has(node);
  const ribbons = nodes.filter((node) => node.parent).map((node) => {
    const opacity = sizes.ribbonOpacity * (faded(node) ? 0.4 : 1);
    return `<g opacity="${opacity}">${ribbon(node, sizes)}</g>`;
  });
  const cards = nodes.map((node) => {
    const marks = { "on-path": path.has(node), selected: node === selected, faded: faded(node) };
    return card(node, sizes, Object.keys(marks).filter((name) => marks[name]).join(" "));
  });
  const marked = nodes.filter((node) => path.has(node));
  return ribbons.join("") + lines(marked, sizes, ACCENT, 1.8) + cards.join("");
}

// From too far away to read, a card is a block of colour, so that thousands stay quick.
function paintFar(nodes, sizes, { path }) {
  const blocks = new Map();
  for (const { colour, x, y, cardHeight } of nodes) {
    const block = `M${x} ${y - cardHeight / 2}h${sizes.card}v${cardHeight}h${-sizes.card}z`;
    blocks.set(colour, (blocks.get(colour) ?? "") + block);
  }
  const shapes = [...blocks].map(
    ([colour, shape]) =>
      `<path d="${shape}" fill="${colour}" stroke="${colour}" stroke-width="0.6" ` +
      `vector-effect="non-scaling-stroke"/>`,
  );
  const marked = nodes.filter((node) => path.has(node));
  return lines(nodes, sizes, "#c3cad4", 0.7) + shapes.join("") + lines(marked, sizes, ACCENT, 2);
}

// A file of the tree as it is folded now, under its legend, without the buttons.
function standalone(view, legend) {
  const { top, right, bottom } = view.bounds(view.shown);
  const [legendWidth, legendHeight] = ["width", "height"].map((name) => +legend.getAttribute(name));
  const width = Math.max(right, legendWidth) + 2 * MARGIN;
  const height = bottom - top + legendHeight + 2.5 * MARGIN;
  const picture = legend.cloneNode(false);
  picture.setAttribute("viewBox", `${-MARGIN} ${-MARGIN} ${width} ${height}`);
  picture.setAttribute("width", width);
  picture.setAttribute("height", height);
  picture.innerHTML =
    `<rect x="${-MARGIN}" y="${-MARGIN}" width="100%" height="100%" fill="#fff"/>` +
    `${legend.innerHTML}<g transform="translate(0 ${legendHeight + MARGIN / 2 - top})">` +
    `${paintNear(view.shown, view.sizes, { path: new Set() })}</g>`;
  for (const control of picture.querySelectorAll(".ring, .fold:not(.folded)")) control.remove();
  return new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" });
}
