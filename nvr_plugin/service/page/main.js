// Shows the view that the address names, and asks before unsaved work is left.

import { refreshBanners } from "./banners.js";
import { cameraForm } from "./camera-form.js";
import { editor } from "./editor.js";
import { history as visitHistory } from "./history.js";
import { live } from "./live.js";
import { follow, service } from "./service.js";

const VIEWS = new Map(Object.entries({ live, shapes: editor, camera: cameraForm, history: visitHistory }));
let view = null;
let hash = null;

function navigate() {
  if (location.hash === hash) return;
  if (view?.isUnsaved?.() && !confirm("Leave without saving your changes?")) {
    location.hash = hash;
    return;
  }
  hash = location.hash;
  const [name, ...details] = hash.slice(1).split("/");
  view = VIEWS.get(name) ?? live;
  if (view.open(...details) === false) view = live;
  for (const each of VIEWS.values()) each.root.hidden = each !== view;
  for (const link of document.querySelectorAll("nav a")) {
    const isCurrent = link.hash === `#${view.root.id}` && !(view === cameraForm && details.length);
    link.ariaCurrent = isCurrent ? "page" : null;
  }
  scrollTo(0, 0);
}

service.onChange = () => {
  refreshBanners();
  if (!service.status) return;
  navigate();
  view.refresh();
};

addEventListener("hashchange", service.onChange);
addEventListener("beforeunload", (event) => view?.isUnsaved?.() && event.preventDefault());
follow();
