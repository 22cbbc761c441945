// Keeps a chart for each standing query, and reads their answers one after another.

import { get } from './api.js';
import { Chart } from './chart.js';
import { byId, html, replace } from './dom.js';
import { ROOT } from './names.js';
import { repeat } from './pacing.js';
import { isMesh, onChange, state } from './state.js';

/** Later charts are read only while they are on the screen. */
const ALWAYS_READ = 12;

let charts = new Map();

export function startCharts() {
  const reload = repeat(read);
  onChange(['queries', 'zone'], () => {
    arrange();
    reload();
  });
  arrange();
}

/** The whole fleet's charts are kept while a zone's are shown. In a mesh only they can be read without asking. */
function arrange() {
  const shown = isMesh() ? ROOT : state.zone;
  const before = charts;
  charts = new Map([...new Set([ROOT, shown])].flatMap((zone) => state.queries.map(([name, sql]) => {
    const key = JSON.stringify([zone, name, sql]);
    return [key, before.get(key) ?? new Chart(name, sql, zone)];
  })));
  const elements = [...charts.values()].filter((chart) => chart.zone === shown).map((chart) => chart.element);
  replace(byId('charts'), elements.length > 0 ? elements : html('p', { class: 'panel no-charts muted' },
    'Each standing query is charted here. To add one:',
    html('code', {}, 'orrery install load "SELECT avg(sys_load) AS mean, max(sys_load) AS highest FROM hosts"')));
}

async function read() {
  const counts = new Map();
  const due = [...charts.values()].filter((chart) => {
    counts.set(chart.zone, (counts.get(chart.zone) ?? 0) + 1);
    return counts.get(chart.zone) <= ALWAYS_READ || isOnScreen(chart.element);
  });
  for (const chart of due) {
    await get(`v1/queries/${chart.name}`, { zone: chart.zone }).then((answer) => chart.add(answer), (error) => chart.fail(error));
  }
}

function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}
