'use strict';
const data = JSON.parse(document.getElementById('data').textContent);
const byId = id => document.getElementById(id);
const colour = name => getComputedStyle(document.documentElement).getPropertyValue('--' + name).trim();
const number = value => value.toLocaleString('en');
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

/** Strings among the children become text, never markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function table(headings, rows) {
  const row = (tag, cells) => element('tr', '', ...cells.map(cell => element(tag, '', cell)));
  return element('div', 'scroll', element('table', 'list', row('th', headings), ...rows.map(cells => row('td', cells))));
}

/** Plots series against rounds, on a scale that is logarithmic but has room for zero. */
function chart(holder, height, label, series, hooks = {}) {
  const axis = {stroke: () => colour('soft'), grid: {stroke: () => colour('line'), width: 1}, ticks: {show: false}};
  const top = series.reduce((most, each) => each.values.reduce((a, b) => Math.max(a, b), most), 2);
  const splits = [0, 1, 3, 10, 30, 100, 300, 1e3, 1e4, 1e5, 1e6].filter(value => value <= top * 1.3);
  const plot = new uPlot({
    width: holder.clientWidth,
    height,
    hooks,
    scales: {x: {time: false}, y: {distr: 4, range: [0, top * 1.3]}},
    axes: [
      {...axis, label: 'Round', size: 30, incrs: [1, 2, 5].flatMap(a => [1, 10, 100, 1e3, 1e4, 1e5, 1e6].map(b => a * b)).sort((a, b) => a - b)},
      {...axis, label, size: top < 1e4 ? 46 : 72, splits, filter: (_, all) => all},
    ],
    series: [{label: 'Round'}, ...series.map(each => ({width: 2, points: {show: false}, ...each, values: undefined}))],
  }, [series[0].values.map((_, round) => round), ...series.map(each => each.values)], holder);
  addEventListener('resize', () => plot.setSize({width: holder.clientWidth, height}));
  return plot;
}
