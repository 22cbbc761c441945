// Decides how often the page asks, so that leaving it open costs a large fleet no more than a small one.

import { isSignedIn } from './api.js';

const TICK_MILLIS = 1000;
/** A question that repeats reaches at most 50 hosts a second, on average. */
const MILLIS_PER_HOST = 20;
/** So many times sooner if hosts have come or gone. */
const HASTE = 10;

/** Runs a task each second while the page is in view, never two at once. Returns a function that runs it now. */
export function repeat(task) {
  let running = false;
  let wanted = false;
  let timer;
  async function run() {
    wanted = running;
    if (running) return;
    clearTimeout(timer);
    running = true;
    try {
      if (!document.hidden && isSignedIn()) await task();
    } finally {
      running = false;
      timer = setTimeout(run, wanted ? 0 : TICK_MILLIS);
    }
  }
  document.addEventListener('visibilitychange', run);
  queueMicrotask(run);
  return run;
}

/** The outcome of a costly question, a refusal included, kept until the question is due again. */
export class Kept {
  #last = null;

  /**
   * @param question asked at once when this differs
   * @param version asked sooner when this differs
   * @param hosts how many hosts the question reaches
   * @param lasting whether only another question or version outdates an answer
   */
  get({ question, version, hosts, lasting = false }, ask) {
    const [key, stamp] = [JSON.stringify(question), JSON.stringify(version)];
    const last = this.#last;
    if (last && last.key === key) {
      const outdated = last.stamp !== stamp || last.flawed;
      const period = hosts * MILLIS_PER_HOST;
      if (this.age() < (outdated ? period / HASTE : lasting ? Infinity : period)) return last.outcome;
    }
    const next = { key, stamp, at: performance.now(), outcome: ask() };
    next.outcome.then((answer) => answer.missing?.length > 0, () => true).then((flawed) => (next.flawed = flawed));
    this.#last = next;
    return next.outcome;
  }

  age() {
    return this.#last ? performance.now() - this.#last.at : 0;
  }

  forget() {
    this.#last = null;
  }
}
