// Turns values into the classes that theme.css colours, with a legend.

import { html } from './dom.js';
import { compareNames } from './names.js';
import { brief, digits, fractionOf, numberOf, show, ticks } from './values.js';

export const CATEGORIES = 8;
const STEPS = 7;

const swatch = (kind) => html('i', { class: `swatch ${kind}` });

export const legendEntry = (kind, label, figure) =>
  html('span', {}, swatch(kind), html('bdi', {}, label), figure && html('strong', {}, figure));

/** Gives each label a colour that it keeps for as long as it is in use. */
export class Palette {
  #slots = new Map();

  assign(labels) {
    if (new Set([...this.#slots.keys(), ...labels]).size > CATEGORIES) {
      this.#slots = new Map([...this.#slots].filter(([label]) => labels.includes(label)));
    }
    for (const label of labels.filter((candidate) => !this.#slots.has(candidate))) {
      const used = [...this.#slots.values()];
      this.#slots.set(label, [...Array(CATEGORIES).keys()].find((slot) => !used.includes(slot)));
    }
  }

  classOf(label) {
    return `c${this.#slots.get(label)}`;
  }
}

/** @param shares a { value, hosts } for each thing to be coloured */
export function scaleOf(shares, palette) {
  const present = shares.filter(({ value }) => value != null);
  const numbers = present.map(({ value }) => numberOf(value)).filter((number) => number !== null);
  const scale = numbers.length * 2 > present.length ? ramp(numbers) : categories(present, palette);
  const classOf = (value) => (value == null ? 'blank' : scale.classOf(value));
  const rest = (kind, label) => {
    const hosts = shares.reduce((total, share) => total + (classOf(share.value) === kind ? share.hosts : 0), 0);
    return hosts > 0 && legendEntry(kind, label, digits(hosts));
  };
  return { classOf, legend: [scale.legend, rest('other', 'other'), rest('blank', 'NULL')] };
}

function ramp(numbers) {
  const marks = ticks(numbers);
  const steps = [...Array(STEPS).keys()].map((step) => swatch(`s${step}`));
  return {
    classOf(value) {
      const number = numberOf(value);
      return number === null ? 'other' : `s${Math.max(0, Math.min(STEPS - 1, Math.floor(fractionOf(number, marks) * STEPS)))}`;
    },
    legend: html('span', {}, brief(marks[0]), html('span', { class: 'ramp' }, steps), brief(marks.at(-1))),
  };
}

/** The commonest values get colours. */
function categories(shares, palette) {
  const totals = new Map();
  shares.forEach(({ value, hosts }) => totals.set(show(value), (totals.get(show(value)) ?? 0) + hosts));
  const labels = [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a)).slice(0, CATEGORIES).sort(compareNames);
  palette.assign(labels);
  return {
    classOf: (value) => (labels.includes(show(value)) ? palette.classOf(show(value)) : 'other'),
    legend: labels.map((label) => legendEntry(palette.classOf(label), label, digits(totals.get(label)))),
  };
}
