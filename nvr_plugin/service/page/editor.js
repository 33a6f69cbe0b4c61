// The view in which one camera's zones, lines and masks are edited and saved.

import { element, setText } from "./dom.js";
import { Draft, leastCorners } from "./draft.js";
import { Gestures } from "./gestures.js";
import { attempt } from "./outcome.js";
import { cameraById, change } from "./service.js";
import { Stage } from "./stage.js";

const MASK_MARGIN = 0.04;
const MEANINGS = {
  zone: "Feet or wheels decide who is in a zone.",
  mask: "People, cars and pets in a mask are all ignored, so keep it off the floor where people walk.",
  line: "Feet or wheels that cross it along the arrow count as in, and the other way as out.",
};

const root = document.getElementById("shapes");
const find = (selector) => root.querySelector(selector);
const stage = new Stage(find(".stage"));
let draft = null;
let isRenaming = false;
const gestures = new Gestures(stage.root, () => (root.hidden ? null : draft), render);
stage.watch(() => draft && cameraById(draft.camera.id));

const isUnfinished = (shape) => shape.points.length < leastCorners(shape);

function hint() {
  const { selected, isDrawing } = draft;
  const camera = cameraById(draft.camera.id);
  if (!camera) return "This camera was removed or renamed elsewhere, so these shapes cannot be saved.";
  if (camera.shapes_revision !== draft.camera.shapes_revision) return "These shapes were changed elsewhere. Discard your changes to see that version.";
  if (!selected) return `${camera.online ? "" : "The camera is offline. "}Tap a shape to change it, or add one.`;
  const isLine = selected.kind === "line";
  const drawing = isLine ? "Tap its two ends." : "Tap each corner, then Finish.";
  const changing = isLine ? "Drag an end to move it." : "Drag a corner to move it, or tap an edge to add one.";
  return `${isDrawing ? drawing : changing} ${MEANINGS[selected.kind]}`;
}

function renderList() {
  const list = find(".list");
  while (list.children.length > draft.shapes.length) list.lastChild.remove();
  draft.shapes.forEach((shape, index) => {
    const button = list.children[index] ?? list.appendChild(element("button", { onclick: act(() => draft.select(index)) }));
    const masks = draft.shapes.slice(0, index + 1).filter(({ kind }) => kind === "mask");
    setText(button, shape.name ?? `Mask ${masks.length}`);
    Object.assign(button, { ariaPressed: index === draft.index, disabled: draft.shapes.some(isUnfinished) });
  });
}

function render() {
  const { selected, isDrawing, isUnsaved } = draft;
  const isBusy = draft.shapes.some(isUnfinished);
  stage.draw(draft.shapes.map((shape) => ({ ...shape, selected: shape === selected })));
  stage.root.classList.toggle("drawing", isDrawing);
  gestures.placeHandles();
  renderList();
  setText(find("h2"), draft.camera.name);
  setText(find(".hint"), hint());
  setText(find(".delete"), `Delete ${selected?.kind}`);
  for (const button of root.querySelectorAll("[data-add]")) button.disabled = isBusy;
  find(".unsaved").hidden = find(".discard").disabled = !isUnsaved;
  find(".save").disabled = !isUnsaved || isBusy;
  find(".undo").disabled = !draft.canUndo;
  find(".selection").hidden = !selected;
  Object.assign(find(".finish"), { hidden: !isDrawing || selected.kind === "line", disabled: isBusy });
  Object.assign(find(".delete-corner"), { hidden: selected?.kind === "line", disabled: !draft.canDeleteCorner });
  find(".flip").hidden = selected?.kind !== "line";
  find(".name").hidden = selected?.kind === "mask";
  if (find(".name").value !== selected?.name) find(".name").value = selected?.name ?? "";
}

function act(action) {
  return (event) => {
    action(event);
    render();
  };
}

function startOver(camera) {
  draft = new Draft(camera);
  find(".outcome").replaceChildren();
}

// A mask hides whoever stands in it, so it has to cover the path of their feet.
function maskRound(path) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const values = path.map((point) => point[axis]);
    const edges = [Math.min(...values) - MASK_MARGIN, Math.max(...values) + MASK_MARGIN];
    return edges.map((edge) => Number(Math.min(1, Math.max(0, edge)).toFixed(3)));
  });
  return [[left, top], [right, top], [right, bottom], [left, bottom]];
}

for (const button of root.querySelectorAll("[data-add]")) button.onclick = act(() => draft.add(button.dataset.add));
find(".undo").onclick = act(() => draft.undo());
find(".finish").onclick = act(() => draft.select(draft.index));
find(".flip").onclick = act(() => draft.flip());
find(".delete-corner").onclick = act(() => draft.deleteCorner());
find(".delete").onclick = act(() => draft.deleteShape());
find(".discard").onclick = act(() => confirm("Discard your changes?") && startOver(cameraById(draft.camera.id) ?? draft.camera));
find(".name").onfocus = () => (isRenaming = false);
find(".name").oninput = act(({ target }) => {
  if (!isRenaming) draft.remember(); // one step of undo for the whole name
  isRenaming = true;
  draft.selected.name = target.value;
});
find(".save").onclick = () =>
  attempt(root, async () => {
    await change("save/shapes", draft.toEdit());
    startOver(cameraById(draft.camera.id));
  });

document.addEventListener("keydown", (event) => {
  if (root.hidden || root.inert || event.target.matches("input, textarea")) return;
  if (event.key === "z" && (event.ctrlKey || event.metaKey)) draft.undo();
  else if (!["Delete", "Backspace"].includes(event.key) || !draft.selected) return;
  else if (draft.corner < 0) draft.deleteShape();
  else if (draft.canDeleteCorner) draft.deleteCorner();
  render();
});

export const editor = {
  root,
  isUnsaved: () => draft.isUnsaved,
  // `path` is that of a visit which was a mistake.
  open(id, path) {
    if (!cameraById(id)) return false;
    startOver(cameraById(id));
    stage.paint(null);
    if (path) draft.add("mask", maskRound(path.split(";").map((point) => point.split(",").map(Number))));
  },
  refresh() {
    const camera = cameraById(draft.camera.id);
    const isNewer = camera && (camera.shapes_revision !== draft.camera.shapes_revision || camera.name !== draft.camera.name);
    if (isNewer && (!draft.isUnsaved || draft.equals(camera))) startOver(camera);
    render();
  },
};
