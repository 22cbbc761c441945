// What every mark on the map does, whether it is a cell, a tile or a node: its colour, its click and its keys.

import { byId, setText } from './dom.js';
import { goToHost, goToZone, onChange, state } from './state.js';
import { brief, count, numberOf, show } from './values.js';

const MARK = '[data-mark]';
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** The attributes of a mark for a 'host' or a 'zone'. */
export const mark = (kind, name) => ({ 'data-mark': kind, 'data-key': name, tabindex: -1 });

export function startMarks(map) {
  map.addEventListener('click', (event) => open(event.target.closest(MARK)));
  map.addEventListener('focusin', (event) => event.target.matches(MARK) && makeTabStop(map, event.target));
  map.addEventListener('keydown', (event) => {
    if (!event.target.matches(MARK) || event.altKey || event.ctrlKey || event.metaKey) return;
    const marks = [...map.querySelectorAll(MARK)];
    if (event.key === 'Enter' || event.key === ' ') open(event.target);
    else if (event.key === 'Home' || event.key === 'End') marks.at(event.key === 'Home' ? 0 : -1).focus();
    else if (event.key in DIRECTIONS) nearest(event.target, marks, DIRECTIONS[event.key])?.focus();
    else return;
    event.preventDefault();
  });
  onChange(['host'], () => select(map));
}

/** Colours and describes the hosts' marks. */
export function paint(map, { hosts, colouring }, scale) {
  const byName = new Map(hosts.map((host) => [host.name, host]));
  for (const element of map.querySelectorAll('[data-mark="host"]')) {
    const host = byName.get(element.dataset.key);
    const valued = host.state === 'alive' && colouring.sql;
    const condition = host.hosts > 1 ? `${count(host.hosts, 'host')} ${host.state}` : host.state;
    const description = `${host.name}: ${valued ? `${show(colouring.label)} ${show(host.value)}` : condition}`;
    const isNode = element instanceof SVGElement;
    element.setAttribute('class', `${isNode ? 'node' : 'cell'} ${valued ? scale.classOf(host.value) : host.state}`);
    if (element.ariaLabel === description) continue;
    element.ariaLabel = description;
    if (!isNode) element.title = description;
    if (element.lastChild) setText(element.lastChild, isNode ? description : valued ? caption(host.value) : condition);
  }
  select(map);
}

export const caption = (value) => (numberOf(value) === null ? show(value) : brief(numberOf(value)));

function select(map) {
  const marks = [...map.querySelectorAll(MARK)];
  const chosen = marks.find(({ dataset }) => dataset.mark === 'host' && dataset.key === (state.host ?? state.status?.name));
  map.querySelector('[aria-current]')?.removeAttribute('aria-current');
  chosen?.setAttribute('aria-current', 'true');
  if (marks.length > 0 && !marks.includes(document.activeElement)) makeTabStop(map, chosen ?? marks[0]);
}

/** Tab stops once in the map, however many marks it has. */
function makeTabStop(map, element) {
  map.querySelector(`${MARK}[tabindex="0"]`)?.setAttribute('tabindex', -1);
  element.setAttribute('tabindex', 0);
}

function open(element) {
  if (element?.dataset.mark === 'zone') goToZone(element.dataset.key);
  if (element?.dataset.mark === 'host') {
    goToHost(element.dataset.key);
    // In a narrow window the host's panel is below the map.
    if (byId('host').offsetTop > byId('fleet').offsetTop) byId('host').scrollIntoView({ block: 'nearest' });
  }
}

function nearest(from, marks, [right, down]) {
  const origin = from.getBoundingClientRect();
  let best = { cost: Infinity };
  for (const element of marks) {
    const box = element.getBoundingClientRect();
    const [x, y] = [box.x - origin.x, box.y - origin.y];
    const ahead = x * right + y * down;
    const cost = ahead + 3 * Math.abs(x * down + y * right);
    if (ahead > 0.5 && cost < best.cost) best = { cost, element };
  }
  return best.element;
}
