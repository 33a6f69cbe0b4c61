// The view in which a camera is added, tested, changed or removed.

import { element, setText } from "./dom.js";
import { attempt } from "./outcome.js";
import { cameraById, change, request, service } from "./service.js";
import { capital, plural, sentence } from "./words.js";

const root = document.getElementById("camera");
const find = (selector) => root.querySelector(selector);
const form = find("form");
const fields = [...form.querySelectorAll("[name]")];
const field = (name) => form.elements.namedItem(name);
let camera = null; // as it was when the form was filled
let filled = new Map();
let tests = 0;

const changed = () => fields.filter((each) => String(valueOf(each)) !== String(filled.get(each)));

function valueOf(each) {
  if (each.name === "objects") return [...each.querySelectorAll(":checked")].map(({ value }) => value);
  return each.type === "checkbox" ? each.checked : each.value;
}

function setValue(each, value) {
  if (each.name === "objects") find(".labels").replaceChildren(...service.status.labels.map((label) => labelChoice(label, value)));
  else each[each.type === "checkbox" ? "checked" : "value"] = value;
}

function labelChoice(label, chosen) {
  const box = element("input", { type: "checkbox", value: label, checked: chosen.includes(label) });
  return element("label", { className: "check" }, box, capital(plural(label)));
}

function fill(given) {
  camera = given;
  const values = { name: camera?.name, ...(camera?.settings ?? service.status.defaults) };
  for (const each of fields) setValue(each, values[each.name] ?? "");
  filled = new Map(fields.map((each) => [each, valueOf(each)]));
  Object.assign(field("source"), { required: !camera, placeholder: camera?.source ?? "rtsp://192.168.1.20:554/stream2" });
  field("username").placeholder = field("password").placeholder = camera?.has_login ? "saved" : "";
  for (const part of root.querySelectorAll(".if-saved")) part.hidden = !camera;
  setText(find("h2"), camera?.name ?? "Add a camera");
  find(".outcome").replaceChildren();
  showTest("");
}

// Only what was changed is sent, so that the rest keeps following the file's defaults.
function toEdit(name) {
  const edit = { camera: camera?.name, settings_revision: camera?.settings_revision, settings: {} };
  for (const each of changed()) {
    const isNumber = each.type === "number" || each.name === "rotate";
    (each.hasAttribute("data-setting") ? edit.settings : edit)[each.name] = isNumber ? Number(each.value) : valueOf(each);
  }
  return { ...edit, name };
}

function showTest(text, picture = null, isBad = false) {
  const image = find(".tested-picture");
  tests++;
  URL.revokeObjectURL(image.src);
  image.hidden = !picture;
  if (picture) image.src = URL.createObjectURL(picture);
  setText(find(".tested"), text);
  find(".tested").classList.toggle("bad", isBad);
}

async function save(path, edit) {
  if (!(await attempt(root, () => change(path, edit)))) return;
  fill(null);
  location.hash = "#live";
}

find(".test").onclick = async ({ target }) => {
  if (!field("source").reportValidity()) return;
  showTest("Connecting…");
  const test = tests;
  target.disabled = true;
  try {
    const picture = await (await request("test", "POST", toEdit(field("name").value.trim() || `test ${Date.now()}`))).blob();
    if (test === tests) showTest("The camera answers:", picture);
  } catch (error) {
    if (test === tests) showTest(sentence(error.message), null, true);
  }
  target.disabled = false;
};

find(".remove").onclick = () => {
  const { name, settings_revision, shapes_revision } = camera;
  if (confirm(`Remove ${name}, with its zones and lines?`)) save("save/removal", { camera: name, settings_revision, shapes_revision });
};

form.onsubmit = (event) => {
  event.preventDefault();
  save("save/camera", toEdit(field("name").value));
};
form.oninput = () => cameraForm.refresh();
form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);

export const cameraForm = {
  root,
  isUnsaved: () => changed().length > 0,
  open(id) {
    if (id && !cameraById(id)) return false;
    fill(cameraById(id) ?? null);
  },
  refresh() {
    const now = camera && cameraById(camera.id);
    const isNewer = now && (now.settings_revision !== camera.settings_revision || now.shapes_revision !== camera.shapes_revision);
    if (isNewer && !this.isUnsaved()) fill(now);
    find(".unsaved").hidden = !this.isUnsaved();
  },
};
