// What the panels share. The zone and the host are in the address, so that Back and Reload work.

import { html } from './dom.js';
import { ROOT, isBelow, parentOf } from './names.js';

export const state = {
  /** The agent's status; null until it has answered. */
  status: null,
  /** The standing queries, as [name, sql]. */
  queries: [],
  /** What the fleet's panel last loaded. */
  view: null,
  colouring: null,
  ...readPlace(),
};

const listeners = [];

export function onChange(keys, listener) {
  listeners.push({ keys, listener });
}

export function update(changes) {
  const changed = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  listeners.filter(({ keys }) => keys.some((key) => changed.includes(key))).forEach(({ listener }) => listener());
}

export const isMesh = () => Boolean(state.status?.leader);

/** Differs whenever hosts have come or gone. */
export const membership = () => [state.status.hosts, state.status.failed, state.status.leader];

const address = (zone, host) => `#${new URLSearchParams(host ? { zone, host } : { zone })}`;

export function goToZone(zone) {
  location.hash = address(zone);
}

export function goToHost(host) {
  location.hash = address(isBelow(host, state.zone) ? state.zone : parentOf(host), host);
}

export const zoneLink = (zone, text = zone) => html('a', { href: address(zone), 'data-key': `${zone}/` }, text);

export const hostLink = (host) =>
  html('a', { href: address(isMesh() ? ROOT : parentOf(host), host), 'data-key': host }, host);

function readPlace() {
  const fields = new URLSearchParams(location.hash.slice(1));
  return { zone: fields.get('zone') || ROOT, host: fields.get('host') };
}

addEventListener('hashchange', () => update(readPlace()));
