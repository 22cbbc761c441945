// Lines over time, in SVG. The pointer or the arrow keys pick a moment.

import { replace, svg } from './dom.js';
import { brief, duration, fractionOf, ticks } from './values.js';

const [LEFT, RIGHT, TOP, BOTTOM] = [44, 4, 8, 20];
const SPANS_MILLIS = [30_000, 60_000, 120_000, 300_000];
/** A line is broken where the page was not reading for longer than this. */
const GAP_MILLIS = 6000;

export class Plot {
  #samples = [];
  #series = [];
  #picked = null;
  #x = () => 0;
  #onPick;

  /** @param onPick gets the sample that is picked, or else the latest */
  constructor(onPick) {
    this.#onPick = onPick;
    this.element = svg('svg', {
      class: 'plot',
      role: 'img',
      tabindex: 0,
      'aria-label': 'Recent answers. The arrow keys move through them.',
      pointermove: (event) => this.#pick(this.#nearest(event.clientX - this.element.getBoundingClientRect().x)),
      pointerleave: () => this.#pick(null),
      blur: () => this.#pick(null),
      keydown: (event) => this.#step({ ArrowLeft: -1, ArrowRight: 1 }[event.key]),
    });
  }

  /** @param series each has a class as its `kind`, and a number or null for each sample */
  draw(samples, series) {
    [this.#samples, this.#series] = [samples, series];
    const numbers = series.flatMap(({ values }) => values).filter((value) => value !== null);
    this.element.toggleAttribute('hidden', numbers.length === 0);
    const { width, height } = this.element.getBoundingClientRect();
    if (width === 0) return;
    const now = samples.at(-1).time;
    const span = SPANS_MILLIS.find((millis) => millis >= now - samples[0].time) ?? SPANS_MILLIS.at(-1);
    const marks = ticks(numbers);
    const x = (this.#x = (time) => width - RIGHT - ((now - time) / span) * (width - LEFT - RIGHT));
    const y = (value) => height - BOTTOM - fractionOf(value, marks) * (height - TOP - BOTTOM);
    const path = (values) => values.map((value, index) => {
      const joined = index > 0 && values[index - 1] !== null && samples[index].time - samples[index - 1].time < GAP_MILLIS;
      return value === null ? '' : `${joined ? 'L' : 'M'}${x(samples[index].time).toFixed(1)},${y(value).toFixed(1)}${joined ? '' : 'h0'}`;
    }).join('');
    // Ticks that are close together for their size need all their digits.
    const label = new Set(marks.map(brief)).size === marks.length ? brief : (value) => String(+value.toPrecision(7));
    const picked = samples.includes(this.#picked) ? this.#picked : null;
    replace(this.element,
      marks.map((value) => [
        svg('path', { class: 'rule', d: `M${LEFT},${y(value)}H${width - RIGHT}` }),
        svg('text', { x: LEFT - 7, y: y(value) + 4, 'text-anchor': 'end' }, label(value)),
      ]),
      svg('text', { x: LEFT, y: height - 3 }, `${duration(span)} ago`),
      svg('text', { x: width - RIGHT, y: height - 3, 'text-anchor': 'end' }, picked ? new Date(picked.time).toLocaleTimeString() : 'now'),
      series.map(({ kind, values }) => svg('path', { class: `series ${kind}`, d: path(values) })),
      picked && svg('path', { class: 'cursor', d: `M${x(picked.time)},${TOP}V${height - BOTTOM}` }));
    this.#onPick(picked ?? samples.at(-1));
  }

  #nearest(offset) {
    const distance = (sample) => Math.abs(this.#x(sample.time) - offset);
    return this.#samples.reduce((best, sample) => (distance(sample) < distance(best) ? sample : best), this.#samples[0]);
  }

  #step(direction) {
    const index = this.#samples.indexOf(this.#picked ?? this.#samples.at(-1));
    if (direction) this.#pick(this.#samples[Math.max(0, index + direction)] ?? null);
  }

  #pick(sample) {
    this.#picked = sample;
    if (this.#samples.length > 0) this.draw(this.#samples, this.#series);
  }
}
