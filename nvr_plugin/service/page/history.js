// The view of past visits.

import { fromTemplate, setChildren, setText } from "./dom.js";
import { attempt } from "./outcome.js";
import { cameraById, change, request, service } from "./service.js";
import { Stage, loadPicture, shapesOf } from "./stage.js";
import { capital, duration, moment, plural } from "./words.js";

const root = document.getElementById("history");
const find = (selector) => root.querySelector(selector);
const rows = new Map();
let backdrops = new Map(); // each camera's present picture, for visits that have none
let visits = [];
let loaded = { changes: null, pages: 1 };
let requests = 0;

class Row {
  constructor(id) {
    this.root = fromTemplate("visit");
    this.stage = new Stage(this.root.querySelector(".stage"));
    new IntersectionObserver((entries) => {
      this.onScreen = entries.at(-1).isIntersecting;
      this.paint();
    }).observe(this.root);
    this.root.querySelector(".delete").onclick = () =>
      confirm("Delete this visit?") &&
      attempt(root, async () => {
        await request(`visits/${encodeURIComponent(id)}`, "DELETE");
        visits = visits.filter((visit) => visit.id !== id);
      });
  }

  show(visit) {
    this.visit = visit;
    const camera = cameraById(visit.camera);
    const part = (selector) => this.root.querySelector(selector);
    const nameOf = (kind, id) => camera?.[kind].find((shape) => shape.id === id)?.name ?? id;
    const isOpen = Boolean(camera?.visits.includes(visit.id)) && !service.lostSince;
    setText(part("h2"), visit.camera_name);
    setText(part(".status"), `${visit.label}, score ${Math.round(100 * visit.top_score)}%`);
    const end = isOpen ? "now, still there" : `${moment(visit.end_time)} (${duration(visit.end_time - visit.start_time)})`;
    setText(part(".when"), `${moment(visit.start_time)} to ${end}`);
    const facts = [
      visit.entered_zones.length && `Zones: ${visit.entered_zones.map((id) => nameOf("zones", id)).join(", ")}.`,
      visit.crossings.length && `Crossed: ${visit.crossings.map(({ line, direction }) => `${nameOf("lines", line)} ${direction}`).join(", ")}.`,
      !visit.has_picture && (camera?.online ? "The path is drawn on a picture from now." : "No picture was kept."),
    ];
    setText(part(".where"), facts.filter(Boolean).join(" "));
    this.root.classList.toggle("occupied", isOpen);
    setText(part(".mistaken"), `Not a ${visit.label}`);
    Object.assign(part(".mistaken"), { hidden: !camera, href: `#shapes/${visit.camera}/${visit.path.join(";")}` });
    this.stage.draw([...(camera ? shapesOf(camera) : []).map((shape) => ({ ...shape, name: "", occupied: false })), { kind: "path", points: visit.path }]);
    this.paint();
  }

  async paint() {
    const { id, camera, has_picture, end_time } = this.visit;
    const wanted = has_picture ? end_time : "backdrop"; // an open visit's picture gets better
    if (!this.onScreen || this.painted === wanted) return;
    this.painted = wanted;
    const load = (path) => loadPicture(path).catch(() => null);
    if (!has_picture && !backdrops.has(camera) && cameraById(camera)?.online) backdrops.set(camera, load(`cameras/${camera}.jpg?side=640&plain`));
    this.stage.paint(await (has_picture ? load(`visits/${encodeURIComponent(id)}.jpg`) : backdrops.get(camera)));
  }
}

// The day is the viewer's own, which may have 23 or 25 hours.
function filter() {
  const chosen = ["camera", "label"].map((name) => [name, find(`.${name}`).value]);
  const query = Object.fromEntries(chosen.filter(([, value]) => value));
  if (!find(".day").value) return query;
  const day = new Date(`${find(".day").value}T00:00`);
  return { ...query, since: day / 1000, before: day.setDate(day.getDate() + 1) / 1000 };
}

async function load(after = null) {
  const number = ++requests;
  loaded = { changes: service.status.history.changes, pages: after ? loaded.pages + 1 : 1 };
  const query = { ...filter(), ...(after && { before: after.start_time, before_id: after.id }) };
  try {
    const page = await (await request(`visits?${new URLSearchParams(query)}`)).json();
    if (number !== requests) return;
    visits = [...(after ? visits : []), ...page.visits];
    find(".more").hidden = !page.has_more;
    loaded.isDone = true;
    render();
  } catch {
    loaded = { changes: null, pages: 1 }; // the status reports outages, and the next one tries again
  }
}

function render() {
  const { days, pictures, is_durable } = service.status.history;
  const shown = new Set(visits.map(({ id }) => id));
  for (const id of rows.keys()) if (!shown.has(id)) rows.delete(id);
  for (const id of shown) if (!rows.has(id)) rows.set(id, new Row(id));
  setChildren(find(".visits"), visits.map(({ id }) => rows.get(id).root));
  for (const visit of visits) rows.get(visit.id).show(visit);
  if (!root.inert) find(".pictures").checked = pictures;
  const kept = is_durable ? `Visits are kept for ${days} ${days === 1 ? "day" : "days"}.` : "The history cannot be saved, and ends with the service.";
  const none = loaded.isDone && !visits.length ? "No visits here. " : "";
  setText(find(".hint"), days ? `${none}${kept} A white line is a path, and ends in a dot.` : "The history is turned off in the configuration file.");
}

function listCameras(chosen) {
  const select = find(".camera");
  const wanted = [["All cameras", ""], ...service.status.cameras.map(({ name, id }) => [name, id])];
  if (String(wanted) !== String([...select.options].map(({ label, value }) => [label, value]))) {
    select.replaceChildren(...wanted.map(([name, id]) => Object.assign(new Option(name, id), { label: name })));
  }
  const value = cameraById(chosen) ? chosen : "";
  if (select.value !== value) select.value = value;
}

find(".camera").onchange = find(".label").onchange = find(".day").onchange = () => load();
find(".more").onclick = () => load(visits.at(-1));
find(".pictures").onchange = ({ target }) => {
  if (target.checked || confirm("This also deletes the pictures that were kept. Go on?")) {
    attempt(root, () => change("save/pictures", { pictures: target.checked }));
  } else target.checked = true;
};

export const history = {
  root,
  open(id) {
    [visits, backdrops, loaded] = [[], new Map(), { changes: null, pages: 1 }];
    rows.clear();
    listCameras(id);
    const labels = service.status.labels.map((label) => new Option(capital(plural(label)), label));
    find(".label").replaceChildren(new Option("All objects", ""), ...labels);
  },
  refresh() {
    listCameras(find(".camera").value);
    // Someone who has gone further back is not pulled to the top by a new visit.
    if (loaded.pages === 1 && loaded.changes !== service.status.history.changes) load();
    render();
  },
};
