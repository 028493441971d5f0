// The canvas: folding, zooming and panning. Only what lies inside it is put in the document.

const FAR = 0.28; // below this zoom nothing can be read
const LEGIBLE = 0.55;
const READABLE = 0.66;
const MARGIN = 24;

class TreeView {
  constructor(canvas, sizes, onSelect) {
    Object.assign(this, { canvas, sizes, onSelect, zoom: 1, left: 0, top: 0 });
    this.world = canvas.querySelector("g");
    this.measure();
    this.listen();
  }

  // Show another tree, as deep as can be read without moving.
  show(nodes) {
    Object.assign(this, { nodes, selected: nodes[0], path: new Set(), fade: false });
    this.deepest = nodes.reduce((most, node) => Math.max(most, node.depth), 0);
    let depth = Math.min(2, this.deepest);
    while (depth < this.deepest) {
      this.foldTo(depth + 1);
      if (this.zoomFor(this.bounds(this.shown)) < READABLE) break;
      depth += 1;
    }
    this.foldTo(depth);
    this.fit();
    return depth;
  }

  foldTo(depth) {
    for (const node of this.nodes) node.open = node.depth < depth;
    this.shown = place(this.nodes, this.sizes);
  }

  // Fold or unfold a node, which stays where it is on the screen unless its children don't fit.
  toggle(node) {
    const [x, y] = [node.x, node.y];
    node.open = !node.open;
    this.shown = place(this.nodes, this.sizes);
    this.left -= (node.x - x) * this.zoomX;
    this.top -= (node.y - y) * this.zoom;
    this.bringIn(node.open ? [node, ...node.children] : [node]);
  }

  // Mark the way to a node, and unfold it.
  mark(node, fade) {
    const line = lineage(node);
    Object.assign(this, { selected: node, path: new Set(line), fade });
    if (!node.inSight) {
      for (const above of line.slice(0, -1)) above.open = true;
      this.shown = place(this.nodes, this.sizes);
    }
    const wholePath = this.zoomFor(this.bounds(line));
    if (fade && wholePath >= LEGIBLE) this.zoom = Math.min(Math.max(this.zoom, READABLE), wholePath);
    else if (this.zoom < FAR) this.zoom = READABLE;
    if (fade && wholePath < LEGIBLE) this.top = this.size.height / 2 - node.y * this.zoom;
    else if (fade) this.bringIn(line);
    this.bringIn([node]);
  }

  bounds(nodes) {
    const box = { left: Infinity, right: -Infinity, top: Infinity, bottom: -Infinity };
    for (const node of nodes) {
      box.left = Math.min(box.left, node.x);
      box.right = Math.max(box.right, node.x + this.sizes.card + 26);
      box.top = Math.min(box.top, node.y - node.half);
      box.bottom = Math.max(box.bottom, node.y + node.half);
    }
    return box;
  }

  // Note the canvas's size, and say whether it changed. Asking the browser each time is slow.
  measure() {
    const { width, height } = this.canvas.getBoundingClientRect();
    const changed = width !== this.size?.width || height !== this.size?.height;
    this.size = { width, height };
    return changed && width > 0;
  }

  // Where in the canvas an event happened.
  pointer(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  zoomFor({ left, right, top, bottom }) {
    const { width, height } = this.size;
    const room = 2 * MARGIN;
    return Math.min(1.15, (width - room) / (right - left), (height - room) / (bottom - top));
  }

  // From far away the tree keeps the canvas's width, or a tall one would shrink to a sliver.
  get zoomX() {
    if (this.zoom >= FAR) return this.zoom;
    const across = (this.size.width - 2 * MARGIN) / this.bounds(this.shown).right;
    return Math.max(this.zoom, Math.min(FAR, across));
  }

  fit() {
    const box = this.bounds(this.shown);
    this.zoom = this.zoomFor(box);
    this.left = (this.size.width - box.right * this.zoomX) / 2;
    this.top = (this.size.height - (box.top + box.bottom) * this.zoom) / 2;
    this.draw();
  }

  // Pan no further than it takes to have these nodes inside the canvas.
  bringIn(nodes) {
    const { left, right, top, bottom } = this.bounds(nodes);
    const { width, height } = this.size;
    const [zoomX, zoom] = [this.zoomX, this.zoom];
    this.left = Math.min(Math.max(this.left, MARGIN - left * zoomX), width - MARGIN - right * zoomX);
    this.top = Math.max(Math.min(this.top, height - MARGIN - bottom * zoom), MARGIN - top * zoom);
    this.draw();
  }

  zoomBy(factor, x = this.size.width / 2, y = this.size.height / 2) {
    const [worldX, worldY] = this.toWorld(x, y);
    const least = Math.min(FAR, this.zoomFor(this.bounds(this.shown)));
    this.zoom = Math.min(3, Math.max(least, this.zoom * factor));
    this.left = x - worldX * this.zoomX;
    this.top = y - worldY * this.zoom;
    this.draw();
  }

  toWorld(x, y) {
    return [(x - this.left) / this.zoomX, (y - this.top) / this.zoom];
  }

  draw() {
    const [left, top] = this.toWorld(0, 0);
    const [right, bottom] = this.toWorld(this.size.width, this.size.height);
    const inside = this.shown.filter((node) => {
      const from = node.parent ?? node;
      const [high, low] = [Math.min(from.y, node.y), Math.max(from.y, node.y)];
      const across = from.x < right && node.x + this.sizes.card + 60 > left;
      return across && high - node.half < bottom && low + node.half > top;
    });
    const paint = this.zoom < FAR ? paintFar : paintNear;
    this.world.innerHTML = paint(inside, this.sizes, this);
    const matrix = [this.zoomX, 0, 0, this.zoom, this.left, this.top];
    this.world.setAttribute("transform", `matrix(${matrix.join(" ")})`);
  }

  // The node under a click; from far away, the nearest one.
  nodeAt(event) {
    if (this.zoom >= FAR) return this.nodes[event.target.closest("[data-node]")?.dataset.node];
    const [x, y] = this.toWorld(...this.pointer(event));
    const zoomX = this.zoomX;
    const distance = (node) =>
      Math.hypot((node.x + this.sizes.card / 2 - x) * zoomX, (node.y - y) * this.zoom);
    return this.shown.reduce((best, node) => (distance(node) < distance(best) ? node : best));
  }

  listen() {
    const { canvas } = this;
    new ResizeObserver(() => this.measure() && this.fit()).observe(canvas.parentElement);
    let grip = null;
    canvas.addEventListener("pointerdown", (event) => {
      grip = { x: event.clientX, y: event.clientY, left: this.left, top: this.top, moved: false };
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!grip || !event.buttons) return;
      const [right, down] = [event.clientX - grip.x, event.clientY - grip.y];
      if (!grip.moved && Math.hypot(right, down) < 4) return;
      grip.moved = true;
      canvas.setPointerCapture(event.pointerId);
      [this.left, this.top] = [grip.left + right, grip.top + down];
      this.draw();
    });
    canvas.addEventListener("click", (event) => {
      const node = grip?.moved ? null : this.nodeAt(event);
      grip = null;
      if (node && event.target.closest(".fold")) this.toggle(node);
      else if (node) this.onSelect(node);
    });
    // A plain wheel scrolls the page. Browsers report a pinch on a touchpad as Ctrl and wheel.
    const onWheel = (event) => {
      if (!event.ctrlKey && !event.metaKey && !document.fullscreenElement) return;
      event.preventDefault();
      const factor = Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100);
      this.zoomBy(factor, ...this.pointer(event));
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
    canvas.addEventListener("keydown", (event) => this.onKey(event));
  }

  onKey(event) {
    const node = this.selected;
    const column = this.shown.filter((each) => each.depth === node.depth);
    const moves = {
      ArrowLeft: node.parent,
      ArrowRight: node.children[0],
      ArrowUp: column[column.indexOf(node) - 1],
      ArrowDown: column[column.indexOf(node) + 1],
    };
    if (event.key === "Enter" && node.inSight) this.toggle(node);
    else if (!(event.key in moves)) return;
    else if (moves[event.key]) this.onSelect(moves[event.key]);
    event.preventDefault();
  }
}
