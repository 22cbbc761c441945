// One standing query's card: its recent answers as lines, and its latest as a table.

import { draw, html, replace, setText } from './dom.js';
import { ROOT } from './names.js';
import { Plot } from './plot.js';
import { CATEGORIES, Palette, legendEntry } from './scale.js';
import { caveatsOf, notices, tableOf } from './table.js';
import { brief, count, digits, numberOf, show } from './values.js';

const KEPT_MILLIS = 300_000;

export class Chart {
  #samples = [];
  #palette = new Palette();
  #plot = new Plot((sample) => this.#drawLegend(sample));
  #measure = html('select', { 'aria-label': 'Column to chart', hidden: '', change: () => this.#redraw() });
  #coverage = html('span', { class: 'muted' });
  #legend = html('div', { class: 'legend' });
  #caveats = html('div', {});
  #rows = html('div', {});
  #details;
  #answer = null;

  constructor(name, sql, zone) {
    this.name = name;
    this.zone = zone;
    this.#details = html('details', { toggle: () => this.#drawRows() }, html('summary', {}, show(sql.replace(/\s+/g, ' '))), this.#rows);
    this.element = html('article', { class: 'panel chart' },
      html('div', { class: 'bar' }, html('h2', {}, name), this.#measure, this.#coverage),
      this.#details, this.#plot.element, this.#legend, this.#caveats);
  }

  add(answer) {
    const time = Date.now();
    const { measures, lines } = linesOf(answer);
    if (!this.#answer && answer.rows.length > 0 && lines.size === 0) this.#details.open = true;
    this.#answer = answer;
    this.#samples = [...this.#samples.filter((sample) => time - sample.time < KEPT_MILLIS), { time, lines }];
    if (lines.size > 0) {
      draw(this.#measure, measures, () => measures.map((name, index) => html('option', { value: index }, show(name))));
      this.#measure.hidden = measures.length < 2;
    }
    const where = this.zone === ROOT ? '' : ` in ${show(this.zone)}`;
    const failed = answer.failed > 0 && html('span', { class: 'loss' }, ` · ${digits(answer.failed)} failed`);
    replace(this.#coverage, count(answer.hosts, 'host'), where, failed);
    const cut = lines.size > 0 && answer.rows.length > CATEGORIES ? [`The first ${CATEGORIES} of ${count(answer.rows.length, 'row')} are drawn`] : [];
    this.#warn([...caveatsOf({ ...answer, failed: 0 }), ...cut]);
    this.#redraw();
    this.#drawRows();
  }

  fail(error) {
    setText(this.#coverage, 'no answer');
    this.#warn([error.message]);
  }

  #warn(texts) {
    draw(this.#caveats, texts, () => notices(texts));
  }

  /** Of the lines that have been in the answer, the latest ones are drawn. */
  #labels() {
    return [...new Set(this.#samples.toReversed().flatMap(({ lines }) => [...lines.keys()]))].slice(0, CATEGORIES);
  }

  #valueOf(sample, label) {
    return sample.lines.get(label)?.[this.#measure.value || 0] ?? null;
  }

  #redraw() {
    const labels = this.#labels();
    this.#palette.assign(labels);
    this.#plot.draw(this.#samples, labels.map((label) =>
      ({ kind: this.#palette.classOf(label), values: this.#samples.map((sample) => this.#valueOf(sample, label)) })));
  }

  #drawLegend(sample) {
    replace(this.#legend, this.#labels().map((label) => {
      const value = this.#valueOf(sample, label);
      return legendEntry(this.#palette.classOf(label), label, value === null ? '–' : brief(value));
    }));
  }

  #drawRows() {
    const answer = this.#answer;
    if (answer && this.#details.open) draw(this.#rows, [answer.columns, answer.rows], () => tableOf(answer));
  }
}

/**
 * A row of numbers alone gives a line for each column. Otherwise each row gives a line, named by the columns that are not
 * numbers, or by the first, with a value for each of the `measures`.
 */
function linesOf({ columns, rows }) {
  const all = [...columns.keys()];
  const isNumeric = (column) => rows.every((row) => row[column] === null || numberOf(row[column]) !== null);
  const texts = all.filter((column) => !isNumeric(column));
  if (rows.length === 1 && texts.length === 0) {
    return { measures: [], lines: new Map(all.slice(0, CATEGORIES).map((column) => [show(columns[column]), [numberOf(rows[0][column])]])) };
  }
  const keys = texts.length > 0 ? texts : [0];
  const measures = all.filter((column) => !keys.includes(column));
  const line = (row) => [keys.map((column) => show(row[column])).join(' · '), measures.map((column) => numberOf(row[column]))];
  return {
    measures: measures.map((column) => columns[column]),
    lines: new Map(measures.length > 0 ? rows.slice(0, CATEGORIES).map(line) : []),
  };
}
