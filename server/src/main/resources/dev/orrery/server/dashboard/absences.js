// Puts names to the hosts that an answer lacks.

import { isBelow } from './names.js';

const scopeOf = (name) => name.replace(/\/\*$/, '') || '/';

/** A zone that fails whole takes its hosts' names with it, so this remembers the ones that the page has seen. */
export class Absences {
  #seen = new Set();

  /**
   * The live hosts, followed by the absent. An entry that stands for hosts with no known names is a `group`.
   *
   * @param failed a { name, hosts, group } for each of the roster's failed entries
   * @param missing an answer's list of hosts and zones
   */
  complete(live, failed, missing) {
    const entries = new Map(live.map((host) => [host.name, host]));
    const add = (name, state, more) => entries.has(name) || entries.set(name, { name, state, hosts: 1, ...more });
    const lostIn = (name) => [...this.#seen].filter((host) => isBelow(host, scopeOf(name)) && !entries.has(host));
    live.forEach(({ name }) => this.#seen.add(name));
    failed.filter(({ group }) => !group).forEach(({ name }) => add(name, 'failed'));
    for (const { name, hosts } of failed.filter(({ group }) => group)) {
      const lost = lostIn(name);
      if (lost.length === hosts) lost.forEach((host) => add(host, 'failed'));
      else add(name, 'failed', { hosts, group: true });
    }
    for (const name of missing) {
      const lost = this.#seen.has(name) ? [name] : lostIn(name);
      if (lost.length > 0) lost.forEach((host) => add(host, 'missing'));
      else add(name, 'missing', { hosts: 0, group: true });
    }
    return [...entries.values()];
  }
}
