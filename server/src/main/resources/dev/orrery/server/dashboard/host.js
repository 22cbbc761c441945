// One host and its attributes: the chosen one, or else the one that serves the page.

import { get, query } from './api.js';
import { colourByAttribute, noteAttributes } from './colouring.js';
import { byId, draw, html, replace, setText } from './dom.js';
import { parentOf } from './names.js';
import { Kept, repeat } from './pacing.js';
import { membership, onChange, state } from './state.js';
import { duration, show } from './values.js';

const FRESH_MILLIS = 2500;
const NOTES = {
  failed: 'It vanished without leaving. Attributes live on their host, so there are none to show.',
  missing: 'It is believed alive, but did not answer.',
  unknown: 'No live host has this name.',
};

const kept = new Kept();
let reach = 0;

export const shownHost = () => state.host ?? state.status?.name;

export function startHost() {
  const reload = repeat(load);
  onChange(['host'], () => {
    render(shownHost(), { note: 'Asking…' });
    reload();
  });
  onChange(['colouring'], reload);
  byId('refresh').addEventListener('click', () => {
    kept.forget();
    reload();
  });
}

async function load() {
  if (!state.status) return;
  const name = shownHost();
  const found = await look(name).catch((error) => (error.status === 404 ? { condition: 'unknown' } : { note: show(error.message) }));
  if (name === shownHost()) render(name, found);
}

async function look(name) {
  if (name === state.status.name) {
    return { condition: 'alive', attributes: Object.entries(await get('v1/attributes')), note: 'This host serves the page.' };
  }
  if (state.view?.hosts.some((host) => host.name === name && host.state === 'failed')) return { condition: 'failed' };
  const answer = await kept.get({ question: name, version: membership(), hosts: reach }, () =>
    query('FROM hosts WHERE name = ?', parentOf(name), name));
  reach = answer.hosts;
  if (answer.rows.length === 0) return { condition: answer.missing.length > 0 ? 'missing' : 'unknown' };
  return {
    condition: 'alive',
    attributes: answer.columns.map((column, index) => [column, answer.rows[0][index]]).slice(2),
    note: kept.age() > FRESH_MILLIS ? `Asked ${duration(kept.age())} ago.` : '',
  };
}

function render(name, { condition, attributes = [], note = NOTES[condition] }) {
  const names = attributes.map(([attribute]) => attribute);
  setText(byId('host-name'), show(name));
  replace(byId('host-state'), condition && html('span', { class: `pill ${condition}` }, condition));
  setText(byId('host-note'), note || (names.length === 0 ? 'It has no attributes.' : ''));
  draw(byId('attributes'), names, () => names.map((attribute) => [
    html('dt', {}, html('button', {
      class: 'quiet',
      title: 'Colour the fleet by this',
      'data-key': attribute,
      click: () => colourByAttribute(attribute),
    }, attribute)),
    html('dd', {}),
  ]));
  byId('attributes').querySelectorAll('dd').forEach((cell, index) => setText(cell, show(attributes[index][1])));
  noteAttributes(names);
}
