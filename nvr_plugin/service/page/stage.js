// A picture with shapes over it. Points are fractions of the picture.

import { sleep } from "./dom.js";
import { request, service } from "./service.js";

const ARROW = 26;

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const isOccupied = (counts) => Object.values(counts).some(Boolean);

export function shapesOf(camera) {
  return [
    ...camera.masks.map((points, was) => ({ kind: "mask", was, points })),
    ...camera.zones.map(({ name, points, counts }) => ({ kind: "zone", was: name, name, points, occupied: isOccupied(counts) })),
    ...camera.lines.map(({ name, points }) => ({ kind: "line", was: name, name, points })),
  ];
}

// From the line's middle to its right, as seen from its first point.
function arrow([[x1, y1], [x2, y2]]) {
  const length = Math.hypot(x2 - x1, y2 - y1) || 1;
  const [dx, dy] = [(x2 - x1) / length, (y2 - y1) / length];
  const at = (out, along) => [(x1 + x2) / 2 - dy * out + dx * along, (y1 + y2) / 2 + dx * out + dy * along];
  const tip = at(ARROW, 0);
  const [x, y] = at(ARROW + 12, 0);
  return [svg("polyline", { points: [at(0, 0), tip, at(ARROW - 8, 6), tip, at(ARROW - 8, -6)].join(" ") }), svg("text", { x, y: y + 4 }, "in")];
}

function drawShape({ kind, name, points, selected, occupied }, width, height) {
  const corners = points.map(([x, y]) => [x * width, y * height]);
  const group = svg("g", { class: [kind, selected ? "selected" : "", occupied ? "occupied" : ""].join(" ") });
  if (!corners.length) return group;
  group.append(svg(kind === "zone" || kind === "mask" ? "polygon" : "polyline", { points: corners.join(" ") }));
  if (kind === "path") {
    const [cx, cy] = corners.at(-1);
    group.append(svg("circle", { cx, cy, r: 4 }));
    return group;
  }
  let [x, y] = [0, 1].map((axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length);
  if (kind === "line" && corners.length === 2) {
    group.append(...arrow(corners));
    [x, y] = [(x + corners[0][0]) / 2, (y + corners[0][1]) / 2 - 8];
  }
  group.append(svg("text", { x, y }, name ?? "mask"));
  return group;
}

export class Stage {
  #shapes = [];
  #drawn = "";

  constructor(root) {
    this.root = root;
    this.canvas = document.createElement("canvas");
    this.overlay = svg("svg", { "aria-hidden": true });
    root.prepend(this.canvas, this.overlay);
    new ResizeObserver(() => this.draw(this.#shapes)).observe(root);
  }

  draw(shapes) {
    const { clientWidth, clientHeight } = this.root;
    const wanted = JSON.stringify([shapes, clientWidth, clientHeight]);
    this.#shapes = shapes;
    if (wanted === this.#drawn) return;
    this.#drawn = wanted;
    this.overlay.replaceChildren(...shapes.map((shape) => drawShape(shape, clientWidth, clientHeight)));
  }

  // `null` empties it.
  paint(picture) {
    Object.assign(this.canvas, { width: picture?.width ?? 0, height: picture?.height ?? 0 });
    if (!picture) return;
    this.canvas.getContext("2d").drawImage(picture, 0, 0);
    this.root.style.setProperty("--shape", picture.width / picture.height);
  }

  // Follows the camera that `current` gives, but only while the picture can be seen.
  async watch(current) {
    let onScreen = false;
    new IntersectionObserver((entries) => (onScreen = entries.at(-1).isIntersecting)).observe(this.root);
    while (!this.isClosed) {
      const camera = current();
      const pause = sleep(Math.min(1000, 1000 / (camera?.settings.fps ?? 5)));
      if (camera?.online && onScreen && !document.hidden && !service.lostSince) {
        const picture = await loadPicture(this.#livePath(camera)).catch(() => null); // the status reports outages
        if (picture && current()?.id === camera.id) this.paint(picture);
        picture?.close();
      }
      await pause;
    }
  }

  #livePath(camera) {
    const pixels = Math.max(this.root.clientWidth, this.root.clientHeight) * devicePixelRatio;
    const layers = ["foreground", "regions"].filter((id) => document.getElementById(id).checked);
    return `cameras/${camera.id}.jpg?${[`side=${Math.min(1920, Math.max(320, Math.ceil(pixels)))}`, ...layers].join("&")}`;
  }
}

export async function loadPicture(path) {
  return createImageBitmap(await (await request(path)).blob());
}
