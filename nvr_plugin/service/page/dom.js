// Small helpers for the document. Text is only ever set as text.

export const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

export const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Text that is set again loses its selection, and is read out again.
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// Moves nothing if the order is right already, so that focus and taps survive.
export function setChildren(parent, children) {
  const isSame = children.length === parent.children.length && children.every((each, n) => each === parent.children[n]);
  if (!isSame) parent.replaceChildren(...children);
}
