const CANVAS_WIDTH = 1280;
const GRAB_PIXELS = 12;
const EDGE_SNAP = 0.015;
const COLOURS = { zone: "#00ffe0", mask: "#bbbbbb" };

const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

// A JSON string is a YAML string, so any name stays text.
function toYaml(shapes) {
  const finished = shapes.filter((shape) => shape.points.length >= 3);
  const section = (kind, lead) => {
    const lines = finished
      .filter((shape) => shape.kind === kind)
      .map((shape) => `      ${lead(shape)} [${shape.points.map((p) => `[${p.join(", ")}]`).join(", ")}]\n`);
    return lines.length ? `    ${kind}s:\n${lines.join("")}` : "";
  };
  return section("zone", (shape) => `${JSON.stringify(shape.name)}:`) + section("mask", () => "-");
}

class CameraCard {
  constructor(camera) {
    this.camera = camera;
    this.root = document.querySelector("template").content.firstElementChild.cloneNode(true);
    this.canvas = this.find("canvas");
    this.shapes = [
      ...camera.zones.map(([name, points]) => ({ kind: "zone", name, points })),
      ...camera.masks.map((points) => ({ kind: "mask", name: "mask", points })),
    ];
    this.selected = this.shapes[0];
    this.find("h2").textContent = camera.name;
    document.querySelector("main").append(this.root);
    new IntersectionObserver((entries) => (this.onScreen = entries.at(-1).isIntersecting)).observe(this.canvas);
    this.wireEditor();
    this.shapesChanged();
    this.follow();
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  get editing() {
    return this.root.classList.contains("editing");
  }

  show(camera) {
    this.camera = camera;
    const count = `${camera.people} ${camera.people === 1 ? "person" : "people"}`;
    this.find(".status").textContent = !camera.online ? "offline" : camera.detecting ? count : "detection is off";
    this.root.classList.toggle("offline", !camera.online);
  }

  // Asks only while the picture can be seen, so a forgotten tab costs the service nothing.
  async follow() {
    for (;;) {
      const pause = sleep(Math.min(1000, 1000 / this.camera.fps));
      if (this.onScreen && !document.hidden && this.camera.online) {
        await this.fetchPicture().catch(() => {}); // the status line reports outages
      }
      await pause;
    }
  }

  async fetchPicture() {
    const layers = ["foreground", "regions"].filter((id) => document.getElementById(id).checked);
    const response = await get(`cameras/${this.camera.id}.jpg?${layers.join("&")}`);
    const picture = await createImageBitmap(await response.blob());
    this.picture?.close();
    this.picture = picture;
    this.draw();
  }

  draw() {
    const { canvas, picture } = this;
    canvas.width = CANVAS_WIDTH;
    canvas.height = Math.round(CANVAS_WIDTH * (picture ? picture.height / picture.width : 9 / 16));
    const context = canvas.getContext("2d");
    if (picture) context.drawImage(picture, 0, 0, canvas.width, canvas.height);
    for (const shape of this.shapes) this.drawShape(context, shape);
  }

  drawShape(context, shape) {
    const { width, height, clientWidth } = this.canvas;
    const unit = width / (clientWidth || width);
    const corners = shape.points.map(([x, y]) => [x * width, y * height]);
    if (!corners.length) return;
    context.beginPath();
    for (const corner of corners) context.lineTo(...corner);
    context.closePath();
    context.fillStyle = shape.kind === "mask" ? "#000000a0" : `${COLOURS.zone}20`;
    context.fill();
    context.strokeStyle = context.fillStyle = COLOURS[shape.kind];
    context.lineWidth = 2 * unit;
    context.stroke();
    const middle = [0, 1].map((axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length);
    context.font = `${14 * unit}px system-ui`;
    context.textAlign = "center";
    context.strokeStyle = "#000";
    context.strokeText(shape.name, ...middle);
    context.fillText(shape.name, ...middle);
    if (this.editing && shape === this.selected) {
      for (const [x, y] of corners) context.fillRect(x - 5 * unit, y - 5 * unit, 10 * unit, 10 * unit);
    }
  }

  wireEditor() {
    const on = (selector, type, action) =>
      this.find(selector).addEventListener(type, (event) => {
        action(event);
        this.shapesChanged();
      });
    on(".edit", "click", (event) => {
      this.find(".editor").hidden = !this.root.classList.toggle("editing");
      event.target.setAttribute("aria-expanded", this.editing);
    });
    on(".add-zone", "click", () => this.add("zone", this.unusedName()));
    on(".add-mask", "click", () => this.add("mask", "mask"));
    on(".shapes", "change", (event) => (this.selected = this.shapes[event.target.selectedIndex]));
    on(".undo", "click", () => this.selected?.points.pop());
    on(".delete", "click", () => {
      this.shapes = this.shapes.filter((shape) => shape !== this.selected);
      this.selected = this.shapes.at(-1);
    });
    on("canvas", "pointerdown", (event) => this.grab(event));
    on("canvas", "lostpointercapture", () => (this.dragged = undefined));
    this.canvas.addEventListener("pointermove", (event) => {
      if (!this.dragged) return;
      this.dragged.splice(0, 2, ...this.pointAt(event));
      this.shapesChanged();
    });
    this.find("textarea").addEventListener("focus", (event) => event.target.select());
  }

  unusedName() {
    const wanted = this.find(".name").value.trim() || "zone";
    this.find(".name").value = "";
    let name = wanted;
    for (let n = 2; this.shapes.some((shape) => shape.name === name); n++) name = `${wanted} ${n}`;
    return name;
  }

  add(kind, name) {
    this.selected = { kind, name, points: [] };
    this.shapes.push(this.selected);
  }

  pointAt(event) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const snap = (share) => (share < EDGE_SNAP ? 0 : share > 1 - EDGE_SNAP ? 1 : Number(share.toFixed(3)));
    return [snap((event.clientX - left) / width), snap((event.clientY - top) / height)];
  }

  grab(event) {
    if (!this.editing) return;
    if (!this.selected) this.add("zone", this.unusedName());
    const point = this.pointAt(event);
    const { clientWidth, clientHeight } = this.canvas;
    const isNear = ([x, y]) => Math.hypot((x - point[0]) * clientWidth, (y - point[1]) * clientHeight) < GRAB_PIXELS;
    this.dragged = this.selected.points.find(isNear) ?? point;
    if (this.dragged === point) this.selected.points.push(point);
    this.canvas.setPointerCapture(event.pointerId);
  }

  shapesChanged() {
    const options = this.shapes.map((shape) => new Option(shape.name, "", false, shape === this.selected));
    this.find(".shapes").replaceChildren(...options);
    this.find("textarea").value = toYaml(this.shapes);
    this.draw();
  }
}

async function get(path) {
  // Built from the origin, because fetch refuses an address that was opened with a login in it.
  const response = await fetch(new URL(path, location.origin + location.pathname), { signal: AbortSignal.timeout(10000) });
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

const cards = new Map();

async function refresh() {
  for (const camera of await (await get("cameras")).json()) {
    if (!cards.has(camera.id)) cards.set(camera.id, new CameraCard(camera));
    cards.get(camera.id).show(camera);
  }
}

for (;;) {
  if (!document.hidden) {
    document.getElementById("lost").hidden = await refresh().then(() => true, () => false);
  }
  await sleep(1000);
}
