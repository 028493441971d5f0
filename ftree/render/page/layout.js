// Where each card goes, for the nodes that are not folded away. The twin of layout.py.

// Give each node its children, depth and parts, from the compact form in the page's data.
function linked(packed) {
  const nodes = packed.map((node, id) => {
    const [card, cardHeight] = node.card;
    const [label, labelWidth, labelHeight] = node.label;
    const half = Math.max(cardHeight, labelHeight) / 2;
    return { ...node, id, card, cardHeight, label, labelWidth, labelHeight, half, children: [] };
  });
  for (const node of nodes) {
    node.parent = nodes[node.parent];
    node.depth = node.parent ? node.parent.depth + 1 : 0;
    node.parent?.children.push(node);
  }
  return nodes;
}

// Set x (a card's left edge) and y (its middle) on the nodes in sight, and return those.
function place(nodes, sizes) {
  for (const node of nodes) node.inSight = !node.parent || (node.parent.inSight && node.parent.open);
  const shown = nodes.filter((node) => node.inSight);

  const widest = [];
  for (const node of shown) widest[node.depth] = Math.max(widest[node.depth] ?? 0, node.labelWidth);
  const lefts = [0];
  for (const width of widest.slice(1)) {
    lefts.push(lefts.at(-1) + sizes.card + sizes.bend + width + sizes.labelGap);
  }

  // A subtree's outline is its top and bottom at each depth, measured from its root's middle.
  const outlines = new Map();
  for (const node of [...shown].reverse()) {
    const children = node.open ? node.children : [];
    const joined = [];
    for (const child of children) {
      const own = outlines.get(child);
      outlines.delete(child);
      const needed = joined.slice(0, own.length).map(([, bottom], at) => bottom - own[at][0]);
      child.shift = needed.length ? Math.max(...needed) + sizes.rowGap : 0;
      own.forEach(([top, bottom], at) => {
        joined[at] = [joined[at]?.[0] ?? top + child.shift, bottom + child.shift];
      });
    }
    const centre = (children.at(-1)?.shift ?? 0) / 2;
    for (const child of children) child.shift -= centre;
    const below = joined.map(([top, bottom]) => [top - centre, bottom - centre]);
    outlines.set(node, [[-node.half, node.half], ...below]);
  }

  for (const node of shown) {
    node.x = lefts[node.depth];
    node.y = node.parent ? node.parent.y + node.shift : 0;
  }
  return shown;
}

// The node's ancestors from the root down, and then the node.
function lineage(node) {
  const line = [];
  for (; node; node = node.parent) line.push(node);
  return line.reverse();
}
