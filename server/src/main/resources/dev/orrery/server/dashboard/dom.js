// Builds elements. A string only ever becomes a text node or an attribute's value, so no one's text becomes markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  append(element, children);
  return element;
}

function append(element, children) {
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
}

export function replace(element, ...children) {
  element.replaceChildren();
  append(element, children);
}

/** Leaves equal text alone, so that a selection in it stays and a screen reader does not repeat it. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const drawn = new WeakMap();

/** Rebuilds an element's children only if `shape` has changed. The focus returns to the child with the same data-key. */
export function draw(element, shape, build) {
  const signature = JSON.stringify(shape);
  if (drawn.get(element) === signature) return;
  drawn.set(element, signature);
  const hadFocus = element.contains(document.activeElement);
  const key = document.activeElement?.dataset.key;
  replace(element, build());
  if (hadFocus) {
    const keyed = [...element.querySelectorAll('[data-key]')];
    (keyed.find((child) => child.dataset.key === key) ?? keyed[0])?.focus({ preventScroll: true });
  }
}
