// Says why a change failed, and for a read-only file, how to make it by hand.

import { element } from "./dom.js";
import { service } from "./service.js";
import { sentence } from "./words.js";

function step({ instruction, new: text }) {
  const item = element("li", {}, `${instruction}.`);
  if (text) {
    const rows = Math.min(12, text.trimEnd().split("\n").length + 1);
    item.append(element("textarea", { value: text, readOnly: true, wrap: "off", rows, ariaLabel: "Text to paste", onfocus: (event) => event.target.select() }));
  }
  return item;
}

// Runs `action`, and returns whether it worked.
export async function attempt(root, action) {
  const outcome = root.querySelector(".outcome");
  outcome.replaceChildren();
  root.inert = true;
  try {
    await action();
    return true;
  } catch (error) {
    outcome.append(element("p", {}, sentence(error.message)));
    if (error.steps) {
      outcome.append(
        element("p", {}, "Make these changes in the file, in this order. Then press “Read the configuration file again” under Live."),
        element("ol", {}, ...error.steps.map(step)),
      );
    }
    outcome.scrollIntoView({ block: "nearest" });
    return false;
  } finally {
    root.inert = false;
    queueMicrotask(service.onChange);
  }
}
