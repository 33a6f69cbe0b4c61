// Turns taps and drags on the picture into changes of a draft.
// Only a click draws, and the browser sends none after a scroll or a pinch.

import { element } from "./dom.js";
import { leastCorners } from "./draft.js";
import { area, contains, distance, distanceToEdge, edgesOf, least } from "./geometry.js";

const REACH = 14; // pixels from an edge at which a tap still hits it
const SNAP = 12;
const SLOP = 6; // a pointer that moves less has tapped
const ROOM_FOR_MIDDLE = 76;
const NUDGES = { ArrowLeft: [-2, 0], ArrowRight: [2, 0], ArrowUp: [0, -2], ArrowDown: [0, 2] };

export class Gestures {
  #drag = null;
  #pressedAt = null; // unset if the press was on a handle

  constructor(stage, currentDraft, onChange) {
    Object.assign(this, { stage, currentDraft, handles: stage.querySelector(".handles") });
    const listen = (target, type, action) =>
      target.addEventListener(type, (event) => {
        if (currentDraft() && action.call(this, event) !== false) onChange();
      });
    listen(document, "pointerdown", this.#press);
    listen(stage, "pointermove", this.#move);
    listen(stage, "pointerup", this.#release);
    listen(stage, "pointercancel", this.#cancel);
    listen(stage, "click", this.#tap);
    listen(stage, "focusin", this.#focus);
    listen(stage, "keydown", this.#nudge);
    new ResizeObserver(() => currentDraft() && this.placeHandles()).observe(stage);
  }

  get draft() {
    return this.currentDraft();
  }

  // Handles are reused, since a finger's drag ends with the element that it began on.
  placeHandles() {
    const { selected, corner, isDrawing } = this.draft;
    const corners = (selected?.points ?? []).map((point) => this.#toPixels(point));
    const wanted = corners.map((at, n) => ({ at, n, className: n === corner ? "handle chosen" : "handle" }));
    if (selected && selected.kind !== "line" && !isDrawing) {
      edgesOf(corners).forEach(([a, b], n) => {
        const at = [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
        if (distance(a, b) > ROOM_FOR_MIDDLE) wanted.push({ at, n, className: "handle middle", isMiddle: true });
      });
    }
    while (this.handles.children.length < wanted.length) this.handles.append(element("button", {}));
    [...this.handles.children].forEach((handle, index) => {
      const { at, n, className, isMiddle } = wanted[index] ?? {};
      handle.hidden = !at;
      if (!at) return;
      const ariaLabel = isMiddle ? `Add a corner after corner ${n + 1}` : `Corner ${n + 1}`;
      Object.assign(handle, { className, ariaLabel, n, isMiddle, at, tabIndex: isMiddle ? -1 : 0, textContent: isMiddle ? "+" : "" });
      Object.assign(handle.style, { left: `${at[0]}px`, top: `${at[1]}px` });
    });
  }

  #toPixels([x, y]) {
    return [x * this.stage.clientWidth, y * this.stage.clientHeight];
  }

  #toFractions(pixels, snap = SNAP) {
    return [this.stage.clientWidth, this.stage.clientHeight].map((side, axis) => {
      const at = pixels[axis];
      return at < snap ? 0 : at > side - snap ? 1 : Number((at / side).toFixed(3));
    });
  }

  #pixelsOf(event) {
    const { left, top } = this.stage.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  #press(event) {
    if (this.#drag) return this.#cancel(); // a second finger: this is a pinch
    const at = this.#pixelsOf(event);
    const handle = event.target.closest(".handle");
    this.#pressedAt = handle || !event.isPrimary ? null : at;
    if (!handle || !event.isPrimary || event.button) return false;
    // Handles overlap on a small shape, so the nearest corner wins over the topmost.
    const corners = this.draft.selected.points.map((point) => this.#toPixels(point));
    const corner = handle.isMiddle ? handle.n + 1 : least(corners.map((each) => distance(each, at)));
    this.#drag = { from: at, origin: handle.isMiddle ? handle.at : corners[corner], corner, inserts: handle.isMiddle };
    this.stage.setPointerCapture(event.pointerId);
    return false;
  }

  #move(event) {
    const drag = this.#drag;
    const at = this.#pixelsOf(event);
    if (!drag || (!drag.hasMoved && distance(at, drag.from) < SLOP)) return false;
    const point = this.#toFractions(drag.origin.map((value, axis) => value + at[axis] - drag.from[axis]));
    if (!drag.hasMoved && drag.inserts) this.draft.insertCorner(drag.corner, point);
    else if (!drag.hasMoved) this.draft.remember();
    drag.hasMoved = true;
    this.draft.corner = drag.corner;
    this.draft.selected.points[drag.corner] = point;
  }

  #release() {
    const { draft } = this;
    const drag = this.#drag;
    this.#drag = null;
    if (!drag || drag.hasMoved) return false;
    if (drag.inserts) draft.insertCorner(drag.corner, this.#toFractions(drag.origin));
    else if (draft.isDrawing && drag.corner === 0 && draft.selected.points.length >= leastCorners(draft.selected)) draft.select(draft.index);
    else draft.corner = drag.corner;
  }

  #cancel() {
    if (this.#drag?.hasMoved) this.draft.undo();
    this.#drag = this.#pressedAt = null;
  }

  #tap(event) {
    const { draft } = this;
    const at = this.#pixelsOf(event);
    const isTap = this.#pressedAt && distance(at, this.#pressedAt) < REACH;
    this.#pressedAt = null;
    if (!isTap) return false;
    if (draft.isDrawing) return draft.insertCorner(draft.selected.points.length, this.#toFractions(at));
    const outlines = draft.shapes.map((shape) => shape.points.map((point) => this.#toPixels(point)));
    const gaps = outlines.map((points) => edgesOf(points).map((edge) => distanceToEdge(at, edge)));
    const nearest = least(gaps.map((each) => Math.min(...each)), REACH);
    if (nearest >= 0 && nearest === draft.index && draft.selected.kind !== "line") {
      return draft.insertCorner(least(gaps[nearest]) + 1, this.#toFractions(at));
    }
    // A line has no inside, so it goes first. Of shapes inside each other, the smallest is meant.
    const inside = least(outlines.map((points) => (contains(points, at) ? area(points) : Infinity)));
    draft.select(inside < 0 || draft.shapes[nearest]?.kind === "line" ? nearest : inside);
  }

  #focus({ target }) {
    if (this.#drag || !target.matches(":focus-visible")) return false;
    this.draft.corner = target.n;
  }

  #nudge(event) {
    const { selected, corner } = this.draft;
    if (!NUDGES[event.key] || corner < 0) return false;
    event.preventDefault();
    this.draft.remember();
    const moved = this.#toPixels(selected.points[corner]).map((value, axis) => value + NUDGES[event.key][axis]);
    selected.points[corner] = this.#toFractions(moved, 0);
  }
}
