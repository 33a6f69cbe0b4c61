// What is said above every view: whether the service and its broker answer, and faults of the file.

import { setText } from "./dom.js";
import { service } from "./service.js";
import { moment } from "./words.js";

function show(id, text) {
  const banner = document.getElementById(id);
  setText(banner, text);
  banner.hidden = !text;
}

function brokerState(broker) {
  if (!broker) return "No MQTT broker is set, so Home Assistant hears nothing";
  if (broker.connected) return `Connected to the MQTT broker ${broker.address}`;
  const waiting = broker.events_waiting ? `; events waiting: ${broker.events_waiting}` : "";
  return `The MQTT broker ${broker.address} is not connected: ${broker.problem ?? "trying"}${waiting}`;
}

export function refreshBanners() {
  const { status, lostSince } = service;
  document.body.classList.toggle("stopped", Boolean(lostSince));
  show("lost", lostSince ? `The service has not answered since ${moment(lostSince)}. What you see is old. Trying again…` : "");
  show("broker", status && !lostSince ? brokerState(status.broker) : "");
  document.getElementById("broker").classList.toggle("bad", status?.broker?.connected === false);
  const notices = [
    status?.fault && `The configuration file has a fault, so the earlier settings stay in use: ${status.fault}.`,
    status?.awaits_restart.length && `Restart the service to use the new ${status.awaits_restart.join(", ")} settings.`,
  ];
  show("notice", notices.filter(Boolean).join(" "));
}
