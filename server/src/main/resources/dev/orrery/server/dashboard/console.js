// The SQL console. It asks the zone that the fleet's panel shows.

import { query } from './api.js';
import { byId, html, replace, setText } from './dom.js';
import { ROOT } from './names.js';
import { onChange, state } from './state.js';
import { caveatsOf, notices, tableOf } from './table.js';
import { count, digits, show } from './values.js';

const EXAMPLES = {
  'Hosts by zone': 'SELECT zone, count(*) AS hosts FROM hosts GROUP BY zone ORDER BY zone',
  'Every attribute': 'SELECT * FROM hosts LIMIT 20',
  'Children': 'SELECT name AS child, kind, members, failed, representatives FROM children',
};

const editor = byId('sql');
let running = false;

export function startConsole() {
  const form = byId('console');
  const nameZone = () => setText(byId('sql-zone'), state.zone === ROOT ? 'the fleet' : show(state.zone));
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    if (!running) run();
  });
  editor.addEventListener('keydown', (event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && form.requestSubmit());
  editor.addEventListener('input', edited);
  replace(byId('examples'), Object.entries(EXAMPLES).map(([title, sql]) => html('button', {
    click() {
      editor.value = sql;
      edited();
      form.requestSubmit();
    },
  }, title)));
  editor.value = sessionStorage.getItem('sql') ?? Object.values(EXAMPLES)[0];
  edited();
  onChange(['zone'], nameZone);
  nameZone();
}

function edited() {
  replace(byId('sql-mirror'), editor.value, ' ');
  editor.ariaInvalid = 'false';
  sessionStorage.setItem('sql', editor.value);
}

async function run() {
  const [sql, { zone }, start] = [editor.value, state, performance.now()];
  running = true;
  edited();
  setText(byId('sql-error'), '');
  setText(byId('sql-status'), 'Asking…');
  try {
    const answer = await query(sql, zone);
    const millis = digits(Math.round(performance.now() - start));
    const where = zone === ROOT ? '' : ` in ${show(zone)}`;
    setText(byId('sql-status'), `${count(answer.rows.length, 'row')} from ${count(answer.hosts, 'host')}${where}, in ${millis} ms`);
    replace(byId('sql-answer'), notices(caveatsOf(answer)), tableOf(answer));
  } catch (error) {
    setText(byId('sql-status'), '');
    setText(byId('sql-error'), show(error.message));
    replace(byId('sql-answer'));
    if (editor.value === sql) markError(sql, error.message);
  } finally {
    running = false;
  }
}

/** Underlines the word that the message points at, and puts the caret there. Its columns count code points. */
function markError(sql, message) {
  const [, line, column] = message.match(/ at line (\d+), column (\d+);/) ?? [];
  const lines = sql.split('\n');
  if (!line || line > lines.length) return;
  const start = [...lines.slice(0, line - 1), [...lines[line - 1]].slice(0, column - 1).join('')].join('\n').length;
  const [word] = sql.slice(start).match(/^([\p{L}\p{N}_]+|\S|)/u);
  replace(byId('sql-mirror'), sql.slice(0, start), html('mark', {}, word || ' '), sql.slice(start + word.length), ' ');
  editor.ariaInvalid = 'true';
  editor.focus();
  editor.setSelectionRange(start, start);
}
