// Draws a mesh. A host that fails keeps its place, and the links that it had are drawn broken.

import { draw, html, svg } from './dom.js';
import { layOut } from './layout.js';
import { mark } from './marks.js';
import { compareNames, lastPart } from './names.js';
import { state } from './state.js';

const [WIDTH, HEIGHT, MARGIN] = [1000, 400, 44];
const MAX_LABELLED = 80;
const MAX_LABEL_CHARS = 16;
const MAX_ZOOM = 32;

/** Every link seen between hosts that are still listed, by its ends. */
const known = new Map();
let placed = { shape: '', places: new Map() };
let zoom = 1;

const keyOf = (ends) => ends.toSorted().join('\n');

export function drawGraph(map, { hosts, links }) {
  const names = hosts.map(({ name }) => name).sort(compareNames);
  const alive = new Map(hosts.map((host) => [host.name, host.state === 'alive']));
  const current = new Set(links.map(keyOf));
  links.forEach((ends) => known.set(keyOf(ends), ends));
  known.forEach((ends, key) => ends.every((end) => alive.has(end)) || known.delete(key));
  const lost = [...known].filter(([key, ends]) => !current.has(key) && ends.some((end) => !alive.get(end))).map(([, ends]) => ends);
  const { leader } = state.status;
  const scrolled = map.querySelector('.viewport');
  const [left, top] = [scrolled?.scrollLeft ?? 0, scrolled?.scrollTop ?? 0];
  map.classList.toggle('dense', names.length > MAX_LABELLED);
  draw(map, [names, links, lost, leader], () => frame(picture(place(names), links, lost, leader)));
  map.querySelector('.viewport').scrollTo(left, top);
}

function place(names) {
  const shape = `${known.size} ${names.join('\n')}`;
  if (placed.shape !== shape) {
    const numbers = new Map(names.map((name, number) => [name, number]));
    const points = names.length > 0 ? layOut(names.length, [...known.values()].map((ends) => ends.map((end) => numbers.get(end)))) : [];
    const [across, down] = [WIDTH, HEIGHT].map((side, axis) => fit(points.map((point) => point[axis]), side));
    // A round graph may be stretched this much toward the shape of the panel.
    const factor = (own, other) => Math.min(own.most, 2 * other.most);
    const places = points.map(([x, y]) => [across.at(x, factor(across, down)), down.at(y, factor(down, across))]);
    placed = { shape, places: new Map(names.map((name, number) => [name, places[number]])) };
  }
  return placed.places;
}

function fit(values, side) {
  const low = values.reduce((a, b) => Math.min(a, b), Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), -Infinity);
  return {
    most: (side - 2 * MARGIN) / Math.max(high - low, 1),
    at: (value, factor) => +(side / 2 + (value - (low + high) / 2) * factor).toFixed(2),
  };
}

function picture(places, links, lost, leader) {
  const radius = Math.min(14, 130 / Math.sqrt(places.size));
  const lines = (kind, pairs) => svg('path', { class: kind, d: pairs.map(([a, b]) => `M${places.get(a)}L${places.get(b)}`).join('') });
  const label = (kind, [x, y], offset, text) => svg('text', { class: kind, x, y: y + offset }, text);
  const short = (name) => (lastPart(name).length > MAX_LABEL_CHARS ? `${lastPart(name).slice(0, MAX_LABEL_CHARS)}…` : lastPart(name));
  const crown = places.get(leader);
  return svg('svg', { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: 'group', 'aria-label': 'The mesh' },
    lines('links lost', lost),
    lines('links', links),
    [...places].map(([name, [cx, cy]]) => svg('circle', { ...mark('host', name), role: 'button', cx, cy, r: radius }, svg('title', {}))),
    places.size <= MAX_LABELLED && [...places].map(([name, at]) => label('label', at, radius + (name === leader ? 20 : 15), short(name))),
    crown && [svg('circle', { class: 'crown', cx: crown[0], cy: crown[1], r: radius + 6 }), label('label leader', crown, -radius - 12, 'leader')]);
}

/** Zooming enlarges the picture within a box that scrolls, which a wheel, a finger and the keys all know how to do. */
function frame(image) {
  const viewport = html('div', { class: 'viewport', tabindex: -1 }, image);
  const resize = () => (image.style.width = image.style.height = `${zoom * 100}%`);
  const button = (text, name, factor) => html('button', {
    'aria-label': name,
    'data-key': name,
    click() {
      const before = zoom;
      const middle = [viewport.scrollLeft + viewport.clientWidth / 2, viewport.scrollTop + viewport.clientHeight / 2];
      zoom = Math.max(1, Math.min(MAX_ZOOM, zoom * factor));
      resize();
      viewport.scrollTo(middle[0] * zoom / before - viewport.clientWidth / 2, middle[1] * zoom / before - viewport.clientHeight / 2);
    },
  }, text);
  resize();
  return html('div', { class: 'graph' }, viewport, html('div', { class: 'actions' }, button('+', 'Zoom in', 2), button('−', 'Zoom out', 0.5)));
}
