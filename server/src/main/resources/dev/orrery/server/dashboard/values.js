// The values in an answer, and how they are shown.

const MAX_SHOWN_CHARS = 2000;

/** A number that JavaScript would print otherwise, such as 1.10 or one past 53 bits. */
class Spelled {
  constructor(number, spelling) {
    this.number = number;
    this.spelling = spelling;
  }
}

export const parse = (json) =>
  JSON.parse(json, (key, value, context) =>
    typeof value === 'number' && context && context.source !== String(value) ? new Spelled(value, context.source) : value);

/** The value as a finite number, or null if it is none. */
export function numberOf(value) {
  const number = value instanceof Spelled ? value.number : value;
  return Number.isFinite(number) ? number : null;
}

export const isObject = (value) => value != null && Object.getPrototypeOf(value) === Object.prototype;

function json(value) {
  if (value instanceof Spelled) return value.spelling;
  if (Array.isArray(value)) return `[${value.map(json).join(', ')}]`;
  if (!isObject(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, item]) => `${json(key)}: ${json(item)}`).join(', ')}}`;
}

/** Characters that are invisible, or that would reorder the text around them, are spelt out. */
export function show(value) {
  if (value == null) return 'NULL';
  const text = typeof value === 'string' ? value : json(value);
  const excess = text.length - MAX_SHOWN_CHARS;
  return (excess > 0 ? `${text.slice(0, MAX_SHOWN_CHARS)}… (${count(excess, 'more character')})` : text)
    .replace(/[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029]/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

const whole = new Intl.NumberFormat('en');
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const rounded = new Intl.NumberFormat('en', { maximumSignificantDigits: 3, maximumFractionDigits: 0, roundingPriority: 'morePrecision' });

/** A number in a few characters. */
export function brief(number) {
  const size = Math.abs(number);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return number.toExponential(1);
  return (size >= 1e5 ? compact : rounded).format(number);
}

export const digits = (number) => whole.format(number);

export const count = (number, noun) => `${digits(number)} ${noun}${number === 1 ? '' : 's'}`;

export const sum = (items, part) => items.reduce((total, item) => total + part(item), 0);

export const duration = (millis) =>
  millis < 120_000 ? `${Math.round(millis / 1000)} s` : `${Math.round(millis / 60_000)} min`;

/** A few round numbers, evenly spaced, that span the given ones, so that a scale does not twitch with each change. */
export function ticks(numbers) {
  const low = numbers.reduce((a, b) => Math.min(a, b));
  const high = numbers.reduce((a, b) => Math.max(a, b));
  const least = Math.max((high - low || Math.abs(high) || 1) / 3, numbers.every(Number.isInteger) ? 1 : 0);
  const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(least))).find((size) => size >= least);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  if (!Number.isFinite((last - first) * step)) return [low, high];
  const steps = last > first ? [...Array(last - first + 1).keys()] : first === 0 ? [0, 1] : [-1, 0, 1];
  return steps.map((index) => (first + index) * step);
}

/** How far a number is along some ticks, from 0 to 1. Halving keeps the largest doubles from overflowing. */
export const fractionOf = (number, marks) => (number / 2 - marks[0] / 2) / (marks.at(-1) / 2 - marks[0] / 2) || 0;
