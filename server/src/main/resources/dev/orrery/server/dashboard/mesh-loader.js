// Loads a mesh, or the part of it in one zone: its hosts, their links and their values.

import { get, query } from './api.js';
import { Kept } from './pacing.js';
import { membership, state } from './state.js';

/** The limit on an answer's rows. */
const MAX_VALUES = 10_000;
const NOTHING = { rows: [], missing: [], warnings: [] };

export class MeshLoader {
  #zone;
  #graph = new Kept();
  #values = new Kept();

  constructor(zone) {
    this.#zone = zone;
  }

  async load({ sql }) {
    const pace = { version: membership(), hosts: state.status.hosts };
    const graph = await this.#graph.get(pace, () => get('graph', { zone: this.#zone }));
    const question = `SELECT name, ${sql} FROM hosts LIMIT ${MAX_VALUES}`;
    const answer = sql ? await this.#values.get({ ...pace, question }, () => query(question, this.#zone)) : NOTHING;
    const values = new Map(answer.rows);
    const missing = new Set([...graph.missing, ...answer.missing]);
    const stateOf = (name, failed) => (failed ? 'failed' : missing.has(name) ? 'missing' : 'alive');
    const entries = graph.hosts.map(([name, failed, hosts]) =>
      ({ name, hosts, value: values.get(name), state: stateOf(name, failed), group: name.endsWith('/*') }));
    const uncoloured = answer.hosts > MAX_VALUES ? ['only the first 10,000 hosts by name are coloured'] : [];
    return {
      tiles: [],
      hosts: entries.filter(({ group }) => !group),
      links: graph.links.map((ends) => ends.map((end) => entries[end].name)),
      next: null,
      failed: entries.filter((entry) => entry.state === 'failed'),
      missing: [...missing],
      warnings: [...answer.warnings, ...uncoloured],
      ageMillis: (sql ? this.#values : this.#graph).age(),
    };
  }

  refresh() {
    this.#graph.forget();
    this.#values.forget();
  }
}
