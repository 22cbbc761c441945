const MAX_ZONES_DRAWN = 64;
const OPTIONS = {
  CONVERGED: 'The fleet began with the tables that joining ends in.',
  SUDDEN_CRASH: 'They crashed as the first change was made.',
  CHURN: 'Every host changed once a second meanwhile.',
  NO_PUSH: 'Push was off.',
  NO_SHORTCUTS: 'The cipher was computed, and no rows were shared.',
};
const percent = share => `${number(share * 100)}%`;

function figure(value, words) {
  byId('figures').append(element('div', 'card', element('b', '', value), element('span', '', words)));
}

/** A square for each pair of zones, senders down the side; the darker, the more bytes. */
function matrix(heading, pairs) {
  const flows = new Map(Object.entries(pairs).map(([from, to]) => [from, new Map(Object.entries(to))]));
  const all = [...new Set([...flows].flatMap(([from, to]) => [from, ...to.keys()]))];
  const zones = all.sort((a, b) => a.localeCompare(b, 'en', {numeric: true})).slice(0, MAX_ZONES_DRAWN);
  const most = [...flows.values()].flatMap(to => [...to.values()]).reduce((a, b) => Math.max(a, b), 1);
  const grid = element('div', 'matrix');
  grid.style.gridTemplateColumns = `repeat(${zones.length}, 1fr)`;
  grid.style.maxWidth = `${Math.min(520, zones.length * 48)}px`;
  for (const from of zones) {
    for (const to of zones) {
      const bytes = flows.get(from)?.get(to) ?? 0;
      const square = element('div', '');
      square.title = `${from} to ${to}: ${number(bytes)} bytes/s`;
      square.style.background = `color-mix(in srgb, var(--right) ${100 * Math.sqrt(bytes / most)}%, var(--line))`;
      grid.append(square);
    }
  }
  const shown = zones.length < all.length ? ` The first ${zones.length} of ${number(all.length)} zones are drawn.` : '';
  return element('div', '', element('p', '', heading), grid,
    element('p', 'note', `Senders run down the side. The busiest pair carries ${number(most)} bytes/s.${shown}`));
}

document.title = byId('title').textContent = `Zones on ${counted(data.hosts, 'host')}`;
const [leaf, region, world] = data.latencies;
byId('conditions').textContent = [
  `A packet takes ${leaf} ms inside a leaf zone, ${region} ms inside a top zone and ${world} ms between top zones.`,
  data.loss > 0 ? `${percent(data.loss)} of packets were lost.` : '',
  data.crashed > 0 ? `${percent(data.crashed)} of hosts were down.` : '',
  ...data.impairments,
  ...data.options.map(option => OPTIONS[option]),
  `Seed ${data.seed}.`,
].join(' ');

figure(`${number(data.p50)} / ${number(data.p99)} ms`, 'a change seen by all, p50 / p99');
figure(number(data.maxRows), 'rows held by a host, at most');
figure(`${number(data.idle.mean)} / ${number(data.idle.max)}`, 'idle bytes/s, mean / busiest');
figure(`${number(data.changing.mean)} / ${number(data.changing.max)}`, 'bytes/s during the changes');
if (data.startMillis >= 0) {
  figure(`${number(data.startMillis)} ms`, 'from a cold start to agreement');
}

const slowest = data.updateMillis.at(-1);
for (const millis of data.updateMillis) {
  const bar = element('div', '');
  bar.style.height = `${100 * millis / Math.max(1, slowest)}%`;
  bar.title = `${number(millis)} ms`;
  byId('bars').append(bar);
}
byId('bars').ariaLabel = byId('range').textContent =
  `${counted(data.updateMillis.length, 'change')}, from the quickest (${number(data.updateMillis[0])} ms) to the slowest (${number(slowest)} ms).`;

byId('between').hidden = Object.keys(data.changing.pairs).length === 0;
byId('matrices').append(matrix('Idle', data.idle.pairs), matrix('During the changes', data.changing.pairs));

const answer = data.answer;
byId('answer').append(element('p', '', element('code', '', data.sql)), table(answer.columns, answer.rows),
  element('p', 'note', [
    `It covers ${counted(answer.hosts, 'host')}; ${number(answer.failed)} failed.`,
    answer.missing.length ? `Missing: ${answer.missing.slice(0, 20).join(', ')}.` : '',
    answer.total > answer.rows.length ? `The first ${answer.rows.length} of ${counted(answer.total, 'row')} are shown.` : '',
    ...answer.warnings,
  ].join(' ')));
