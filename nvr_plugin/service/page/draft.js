// One camera's shapes while they are edited: what is selected, what is unsaved, and undo.

import { shapesOf } from "./stage.js";

export const leastCorners = (shape) => (shape.kind === "line" ? 2 : 3);

const editable = (camera) => structuredClone(shapesOf(camera).map(({ occupied, ...shape }) => shape));

const outline = (shapes) => JSON.stringify(shapes.map(({ kind, name, points }) => JSON.stringify([kind, name, points])).sort());

export class Draft {
  index = -1; // of the selected shape
  corner = -1;
  isDrawing = false; // taps add corners to the selected shape
  #earlier = [];

  constructor(camera) {
    this.camera = camera;
    this.shapes = editable(camera);
  }

  get selected() {
    return this.shapes[this.index];
  }

  get isUnsaved() {
    return !this.equals(this.camera);
  }

  get canUndo() {
    return this.#earlier.length > 0;
  }

  get canDeleteCorner() {
    return this.corner >= 0 && this.selected.points.length > leastCorners(this.selected);
  }

  equals(camera) {
    return outline(this.shapes) === outline(editable(camera));
  }

  // Call it before each change.
  remember() {
    const { shapes, index, corner, isDrawing } = this;
    this.#earlier.push(structuredClone({ shapes, index, corner, isDrawing }));
  }

  undo() {
    Object.assign(this, this.#earlier.pop());
  }

  select(index) {
    Object.assign(this, { index, corner: -1, isDrawing: false });
  }

  add(kind, points = []) {
    this.remember();
    const taken = new Set(this.shapes.map((shape) => shape.name));
    const word = kind === "line" ? "Line" : "Zone";
    let number = 1;
    while (taken.has(`${word} ${number}`)) number++;
    this.select(this.shapes.push({ kind, name: kind === "mask" ? undefined : `${word} ${number}`, points }) - 1);
    this.isDrawing = points.length === 0;
  }

  insertCorner(corner, point) {
    this.remember();
    this.selected.points.splice(corner, 0, point);
    this.corner = this.isDrawing ? -1 : corner;
    if (this.selected.kind === "line" && this.selected.points.length === 2) this.isDrawing = false;
  }

  deleteCorner() {
    this.remember();
    this.selected.points.splice(this.corner, 1);
    this.corner = -1;
  }

  deleteShape() {
    this.remember();
    this.shapes.splice(this.index, 1);
    this.select(-1);
  }

  flip() {
    this.remember();
    this.selected.points.reverse();
    this.corner = -1;
  }

  toEdit() {
    const ofKind = (wanted) => this.shapes.filter(({ kind }) => kind === wanted).map(({ kind, ...shape }) => shape);
    const { name, shapes_revision } = this.camera;
    return { camera: name, shapes_revision, zones: ofKind("zone"), lines: ofKind("line"), masks: ofKind("mask") };
  }
}
