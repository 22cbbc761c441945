// Draws zones as boxes within boxes, with a cell for each host.

import { draw, html } from './dom.js';
import { mark } from './marks.js';
import { childOf, compareNames, lastPart, partsOf } from './names.js';
import { zoneLink } from './state.js';
import { tilesOf } from './tiles.js';
import { count, digits, sum } from './values.js';

/** More hosts than this are drawn too small for their names. */
const MAX_LABELLED = 120;
/** Deeper zones are drawn as part of the one above. */
const MAX_DEPTH = 4;

const [CELL, DENSE_CELL, MIN_BOX, GAP, PADDING] = [81, 21, 150, 10, 22];

const newBox = (path) => ({ path, own: [], all: [], boxes: new Map() });

export function drawTree(map, { zone, hosts, tiles }) {
  const sorted = hosts.toSorted((a, b) => compareNames(a.name, b.name));
  const dense = hosts.length > MAX_LABELLED;
  map.classList.toggle('dense', dense);
  const shape = [zone, sorted.map(({ name, state, hosts: number }) => [name, state, number]), tiles.map(({ name }) => name)];
  draw(map, shape, () => [tilesOf(tiles), contents(nest(zone, sorted), dense)]);
}

function nest(zone, hosts) {
  const top = newBox(zone);
  for (const host of hosts) {
    let box = top;
    for (const part of partsOf(host.name).slice(partsOf(zone).length, -1).slice(0, MAX_DEPTH)) {
      if (!box.boxes.has(part)) box.boxes.set(part, newBox(childOf(box.path, part)));
      box = box.boxes.get(part);
      box.all.push(host);
    }
    box.own.push(host);
  }
  return top;
}

function contents({ own, boxes }, dense) {
  const cell = ({ name }) =>
    html('button', mark('host', name), !dense && [html('bdi', {}, lastPart(name)), html('bdi', {})]);
  return [
    boxes.size > 0 && html('div', { class: 'zones' }, [...boxes.values()].map((box) => boxOf(box, dense))),
    own.length > 0 && html('div', { class: 'cells' }, own.map(cell)),
  ];
}

function boxOf(box, dense) {
  const number = (wanted) => sum(box.all, (host) => (host.state === wanted ? host.hosts : 0));
  const element = html('section', { class: 'zone' },
    html('header', {},
      zoneLink(box.path, lastPart(box.path)),
      number('failed') > 0 && html('span', { class: 'loss' }, `${digits(number('failed'))} failed`),
      html('span', { class: 'muted' }, count(sum(box.all, (host) => host.hosts), 'host'))),
    contents(box, dense));
  const width = widthOf(box, dense);
  element.style.flex = `${width} 1 ${width}px`;
  return element;
}

/** The pixels that a box would like: for its hosts in a block, and for the zones within it side by side. */
function widthOf({ own, boxes }, dense) {
  const block = Math.floor(Math.sqrt(own.length)) * (dense ? DENSE_CELL : CELL);
  return Math.max(MIN_BOX, block, sum([...boxes.values()], (box) => widthOf(box, dense) + GAP) - GAP) + PADDING;
}
