// Finds hosts by part of their names.

import { query } from './api.js';
import { byId, html, replace } from './dom.js';
import { ROOT } from './names.js';
import { hostLink, onChange } from './state.js';
import { show } from './values.js';

const MAX_FOUND = 20;
const SQL = `SELECT name FROM hosts WHERE contains(lower(name), lower(?)) ORDER BY length(name), name LIMIT ${MAX_FOUND + 1}`;

export function startFind() {
  const [input, found] = [byId('find-text'), byId('found')];
  const note = (text) => html('span', { class: 'muted' }, text);
  byId('find').addEventListener('submit', async (event) => {
    event.preventDefault();
    const text = input.value.trim();
    if (!text) return;
    replace(found, note('Asking…'));
    const result = await query(SQL, ROOT, text).then(({ rows, missing }) => [
      rows.slice(0, MAX_FOUND).map(([name]) => hostLink(name)),
      rows.length === 0 && note('No live host has that in its name.'),
      rows.length > MAX_FOUND && note('and more'),
      missing.length > 0 && note('Some hosts did not answer.'),
    ], (error) => note(show(error.message)));
    if (input.value.trim() === text) replace(found, result);
  });
  input.addEventListener('input', () => replace(found));
  onChange(['zone', 'host'], () => found.contains(document.activeElement) || replace(found));
}
