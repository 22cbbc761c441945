// Chooses what the fleet is coloured by. A colouring has a label and SQL: over hosts, or if it is standing over children.

import { get, query } from './api.js';
import { byId, draw, html } from './dom.js';
import { ROOT, sqlName, sqlText } from './names.js';
import { isMesh, onChange, state, update } from './state.js';
import { isObject, show } from './values.js';

const STATUS = { label: 'status', sql: '' };
const EXPRESSION = 'expression';
const PREFERRED = ['load', 'sys_cpu_percent', 'role'];
const SAMPLE_HOSTS = 50;
/** A larger fleet is not asked anything until the visitor wants it. */
const MAX_ASKED_UNBIDDEN = 2000;

const attributes = new Set();
let standing = [];

const ofAttribute = (name) => ({ label: name, sql: `hosts.${sqlName(name)}` });

export function colourByAttribute(name) {
  choose(ofAttribute(name));
}

/** Offers these attributes too. No host knows them all, so the list grows as they are seen. */
export function noteAttributes(names) {
  names.filter((name) => name !== 'name').forEach((name) => attributes.add(name));
  list();
}

export function startColouring() {
  const menu = byId('colour');
  menu.addEventListener('change', () => {
    byId('expression').hidden = menu.value !== EXPRESSION;
    if (menu.value !== EXPRESSION) choose(JSON.parse(menu.value));
  });
  byId('expression').addEventListener('submit', (event) => {
    event.preventDefault();
    const text = byId('expression-text').value.trim();
    if (text) choose({ label: text, sql: `(${text}\n)`, typed: true });
  });
  let begun = false;
  onChange(['status'], () => {
    if (!begun && !state.status.problem) {
      begun = true;
      begin();
    }
  });
  onChange(['queries'], findStanding);
  onChange(['colouring'], list);
}

async function begin() {
  const small = state.status.hosts <= MAX_ASKED_UNBIDDEN;
  noteAttributes(Object.keys(await get('v1/attributes').catch(() => ({}))));
  const preferred = small && PREFERRED.find((name) => attributes.has(name));
  update({ colouring: JSON.parse(sessionStorage.getItem('colouring')) ?? (preferred ? ofAttribute(preferred) : STATUS) });
  if (state.colouring.typed) byId('expression-text').value = state.colouring.label;
  // The list is only a convenience: an expression can name any attribute.
  if (small) await query(`FROM hosts LIMIT ${SAMPLE_HOSTS}`, ROOT).then(({ columns }) => noteAttributes(columns), () => {});
}

/** A standing query whose answer is one row gives each zone and host a value that is already in the tables. */
async function findStanding() {
  if (isMesh()) return;
  const names = state.queries.map(([name]) => name);
  const sample = await query('FROM children LIMIT 1', ROOT).catch(() => ({ columns: [] }));
  standing = sample.columns.flatMap((name, column) => {
    const value = sample.rows[0]?.[column];
    if (!names.includes(name) || Array.isArray(value)) return [];
    return isObject(value)
      ? Object.keys(value).map((field) => ({ label: `${name}.${field}`, sql: `${sqlName(name)}[${sqlText(field)}]`, standing: true }))
      : [{ label: name, sql: sqlName(name), standing: true }];
  });
  list();
}

function choose(colouring) {
  sessionStorage.setItem('colouring', JSON.stringify(colouring));
  update({ colouring });
}

function list() {
  const { colouring } = state;
  if (!colouring) return;
  const menu = byId('colour');
  const own = [...attributes].sort().map(ofAttribute);
  const offered = colouring.typed || [STATUS, ...own, ...standing].some(({ sql }) => sql === colouring.sql);
  const option = (choice) => html('option', { value: JSON.stringify(choice) }, show(choice.label));
  const group = (label, choices) => choices.length > 0 && html('optgroup', { label }, choices.map(option));
  draw(menu, [own, standing, colouring], () => {
    byId('expression').hidden = !colouring.typed;
    queueMicrotask(() => (menu.value = colouring.typed ? EXPRESSION : JSON.stringify(colouring)));
    return [
      option(STATUS),
      !offered && option(colouring),
      group('Attributes', own),
      group('Standing queries', standing),
      html('option', { value: EXPRESSION }, 'an expression…'),
    ];
  });
}
