// Shows an answer: what it lacks, then its rows.

import { html } from './dom.js';
import { hostLink } from './state.js';
import { count, digits, numberOf, show } from './values.js';

const FIRST_ROWS = 100;
const MORE_ROWS = 1000;
const MAX_NAMED = 10;

export function caveatsOf({ missing, failed, warnings }) {
  const more = missing.length > MAX_NAMED ? ` and ${digits(missing.length - MAX_NAMED)} more` : '';
  return [
    ...(missing.length > 0 ? [`Not covered, though believed alive: ${missing.slice(0, MAX_NAMED).join(', ')}${more}`] : []),
    ...(failed > 0 ? [`${count(failed, 'failed host')} not covered`] : []),
    ...warnings,
  ];
}

export const notices = (texts) => texts.map((text) => html('p', { class: 'notice' }, show(text)));

export function tableOf({ columns, rows }) {
  const numeric = columns.map((_, column) => rows.some((row) => numberOf(row[column]) !== null));
  const cell = (value, column) => html('td', { class: value === null ? 'null' : numeric[column] ? 'number' : null },
    columns[column] === 'name' && typeof value === 'string' && value.startsWith('/') && show(value) === value ? hostLink(value) : show(value));
  const body = html('tbody', {});
  const more = html('button', { click: () => add(MORE_ROWS) });
  function add(number) {
    body.append(...rows.slice(body.rows.length, body.rows.length + number).map((row) => html('tr', {}, row.map(cell))));
    more.textContent = `Show more (${digits(rows.length - body.rows.length)} left)`;
    more.hidden = body.rows.length === rows.length;
  }
  add(FIRST_ROWS);
  const head = columns.map((name, column) => html('th', { scope: 'col', class: numeric[column] ? 'number' : null }, show(name)));
  return [html('div', { class: 'rows', tabindex: 0, role: 'region', 'aria-label': 'Rows', 'data-key': 'rows' },
    html('table', {}, html('thead', {}, html('tr', {}, head)), body)), more];
}
