// Talks to the service, and keeps its latest status. Paths are relative, for proxies with a prefix.

import { sleep } from "./dom.js";

const READ_MS = 5000;
const WRITE_MS = 60000;

export const service = { status: null, lostSince: null, onChange() {} };

export const cameraById = (id) => service.status.cameras.find((camera) => camera.id === id);

// Built from the origin, because fetch refuses an address that was opened with a login in it.
const address = (path) => new URL(path, location.origin + location.pathname);

export async function request(path, method = "GET", body = undefined) {
  const response = await fetch(address(path), {
    method,
    body: body && JSON.stringify(body),
    headers: { "X-Nvr-Plugin": "1" },
    signal: AbortSignal.timeout(method === "GET" ? READ_MS : WRITE_MS),
  }).catch(() => {
    throw new Error("the service does not answer");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ error: `the service answers ${response.status} ${response.statusText}` }));
  throw Object.assign(new Error(refusal.error), { steps: refusal.steps });
}

let changes = 0;

export async function change(path, body) {
  const status = await (await request(path, "POST", body)).json();
  changes++;
  Object.assign(service, { status, lostSince: null });
}

// A hidden tab asks for nothing, so it costs the service nothing.
export async function follow() {
  for (;;) {
    if (!document.hidden) {
      const before = changes;
      try {
        const status = await (await request("cameras")).json();
        // An answer from before a save would undo it on the screen.
        if (before === changes) Object.assign(service, { status, lostSince: null });
      } catch {
        service.lostSince ??= Date.now() / 1000;
      }
      service.onChange();
    }
    await sleep(1000);
  }
}
