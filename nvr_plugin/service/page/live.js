// The live view: a card for each camera.

import { element, fromTemplate, setChildren, setText } from "./dom.js";
import { change, service } from "./service.js";
import { Stage, isOccupied, shapesOf } from "./stage.js";
import { crossings, duration, moment, present, sentence } from "./words.js";

const root = document.getElementById("live");
const cards = new Map();

class Card {
  constructor(id) {
    this.root = fromTemplate("card");
    for (const view of ["shapes", "camera", "history"]) this.root.querySelector(`.to-${view}`).href = `#${view}/${id}`;
    this.stage = new Stage(this.root.querySelector(".stage"));
    this.stage.watch(() => this.camera);
  }

  show(camera) {
    this.camera = camera;
    const find = (selector) => this.root.querySelector(selector);
    const isLive = camera.online && !service.lostSince;
    const isCounting = isLive && camera.detecting;
    const state = !camera.online ? "offline" : camera.detecting ? present(camera.counts) : "detection is off";
    setText(find("h2"), camera.name);
    setText(find(".status"), service.lostSince ? "unknown" : state);
    setText(find(".problem"), camera.online || service.lostSince ? "" : whyOffline(camera));
    this.root.classList.toggle("offline", !camera.online);
    this.root.classList.toggle("occupied", isCounting && isOccupied(camera.counts));
    find(".counts").replaceChildren(
      ...camera.zones.map((zone) =>
        element("li", { className: isCounting && isOccupied(zone.counts) ? "occupied" : "" }, `${zone.name}: ${isCounting ? present(zone.counts) : "unknown"}`),
      ),
      ...camera.lines.map((line) => element("li", {}, `${line.name}: ${crossings(line.totals)}`)),
    );
    this.stage.draw(shapesOf(camera));
  }
}

function whyOffline({ offline_since: since, problem }) {
  return `Offline since ${moment(since)} (${duration(service.status.time - since)}): ${problem}.`;
}

document.getElementById("reload").onclick = async () => {
  const result = document.getElementById("reloaded");
  try {
    await change("reload");
    result.textContent = service.status.fault ? "The file has a fault: see above." : `Read at ${moment(Date.now() / 1000)}.`;
  } catch (error) {
    result.textContent = sentence(error.message);
  }
  service.onChange();
};

export const live = {
  root,
  open() {},
  refresh() {
    const { cameras, elsewhere } = service.status;
    for (const [id, card] of cards) {
      if (cameras.some((camera) => camera.id === id)) continue;
      card.stage.isClosed = true;
      cards.delete(id);
    }
    for (const { id } of cameras) if (!cards.has(id)) cards.set(id, new Card(id));
    setChildren(document.getElementById("cards"), cameras.map(({ id }) => cards.get(id).root));
    for (const camera of cameras) cards.get(camera.id).show(camera);
    document.getElementById("welcome").hidden = cameras.length + elsewhere.length > 0;
    setText(document.getElementById("elsewhere"), elsewhere.length ? `Other shards run these, once they have read the file: ${elsewhere.join(", ")}.` : "");
    document.getElementById("key").hidden = cameras.length === 0;
  },
};
