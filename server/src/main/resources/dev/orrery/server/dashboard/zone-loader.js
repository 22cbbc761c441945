// Loads one zone of a cluster of zones: every host of a small one, and of a large one a summary of each child.

import { Absences } from './absences.js';
import { get, query } from './api.js';
import { childOf, isBelow, partsOf } from './names.js';
import { Kept } from './pacing.js';
import { membership } from './state.js';
import { sum } from './values.js';

/** The most hosts that are drawn at once. */
const PAGE = 2000;
/** A longer table is spread over several hosts, and reading it means asking them. */
const LOCAL_CHILDREN = 200;
const MAX_SHARES = 5000;
const NOTHING = { rows: [], missing: [], warnings: [] };

export class ZoneLoader {
  #zone;
  #kept = { children: new Kept(), hosts: new Kept(), failed: new Kept(), shares: new Kept() };
  #absences = new Absences();
  #width = 0;

  constructor(zone) {
    this.#zone = zone;
  }

  /** @param after the last name of the page before, or '' */
  async load(colouring, after) {
    const children = await this.#children(colouring);
    const zones = children.rows.filter(([name]) => name !== null)
      .map(([name, hosts, failed, , value]) => ({ name, hosts, failed, shares: colouring.standing ? [{ value, hosts }] : [] }));
    const size = sum(children.rows, (row) => row[1]);
    const tiles = colouring.standing || size > PAGE ? zones : [];
    const untiled = size - sum(tiles, (tile) => tile.hosts);
    const pace = { version: [size, children.failed], hosts: size };
    const answer = untiled > 0 ? await this.#hosts(colouring, after, tiles.length > 0, pace) : NOTHING;
    const shares = tiles.length > 0 && colouring.sql && !colouring.standing ? await this.#shares(colouring, tiles, pace) : NOTHING;
    const failed = await this.#failed(children.failed - sum(tiles, (tile) => tile.failed), tiles, pace);
    const live = answer.rows.slice(0, PAGE).map(([name, value]) => ({ name, value, state: 'alive', hosts: 1 }));
    const missing = [...new Set([children, answer, shares].flatMap((part) => part.missing))];
    return {
      tiles,
      hosts: this.#absences.complete(live, failed, tiles.length > 0 || untiled > PAGE ? [] : missing),
      next: answer.rows.length > PAGE ? live.at(-1).name : null,
      failed,
      missing,
      warnings: [...new Set([children, answer, shares].flatMap((part) => part.warnings))],
      ageMillis: Math.max(answer === NOTHING ? 0 : this.#kept.hosts.age(), shares === NOTHING ? 0 : this.#kept.shares.age()),
    };
  }

  refresh() {
    Object.values(this.#kept).forEach((kept) => kept.forget());
  }

  /** A row for each child zone, and one for all the zone's own hosts. It is read from gossiped tables. */
  async #children({ standing, sql }) {
    const question = `SELECT if(kind = 'zone', name, NULL), sum(members), sum(failed), count(*)
      ${standing ? `, first(${sql})` : ''} FROM children GROUP BY 1`;
    const pace = { question, version: membership(), hosts: this.#tableCost() };
    const answer = await this.#kept.children.get(pace, () => query(question, this.#zone));
    this.#width = sum(answer.rows, (row) => row[3]);
    return answer;
  }

  #tableCost() {
    return this.#width > LOCAL_CHILDREN ? this.#width : 0;
  }

  #hosts({ standing, sql }, after, ownOnly, pace) {
    // With no value to fetch, the tables know the zone's own hosts.
    const fromTables = standing || (!sql && ownOnly);
    const source = fromTables ? `children WHERE kind = 'host' AND` : `hosts WHERE ${ownOnly ? 'hosts.zone = ? AND' : ''}`;
    const question = `SELECT name, ${sql || 'NULL'} FROM ${source} name > ? ORDER BY 1 LIMIT ${PAGE + 1}`;
    const parameters = ownOnly && !fromTables ? [this.#zone, after] : [after];
    return this.#kept.hosts.get(
      { ...pace, question: [question, after], hosts: fromTables ? this.#tableCost() : pace.hosts },
      () => query(question, this.#zone, ...parameters));
  }

  /** Gives each tile the mean of a number, or else how many hosts have each value. */
  async #shares({ sql }, tiles, pace) {
    const part = `split_part(name, '/', ${partsOf(this.#zone).length + 2})`;
    const answer = await this.#kept.shares.get({ ...pace, question: sql }, async () => {
      const means = await query(`SELECT ${part}, avg(TRY(${sql} + 0)), count(*), count(TRY(${sql} + 0)), count(${sql}),
        approx_count_distinct(${sql}) FROM hosts WHERE hosts.zone <> ? GROUP BY 1`, this.#zone, this.#zone);
      if (sum(means.rows, (row) => row[3]) * 2 > sum(means.rows, (row) => row[4])) return means;
      if (sum(means.rows, (row) => row[5]) > MAX_SHARES) {
        return { ...means, rows: [], warnings: ['there are too many different values to colour zones by: open a zone'] };
      }
      return query(`SELECT ${part}, ${sql}, count(*) FROM hosts WHERE hosts.zone <> ? GROUP BY 1, 2`, this.#zone, this.#zone);
    });
    const byName = new Map(tiles.map((tile) => [tile.name, tile]));
    answer.rows.forEach(([child, value, hosts]) => byName.get(childOf(this.#zone, child))?.shares.push({ value, hosts }));
    return answer;
  }

  /** The failed that no tile counts. Listing them asks the whole zone, so it waits until their number changes. */
  async #failed(number, tiles, { hosts }) {
    if (number <= 0) {
      this.#kept.failed.forget();
      return [];
    }
    const roster = await this.#kept.failed.get(
      { question: tiles.length > 0, version: number, hosts, lasting: hosts > PAGE },
      () => get('v1/members', { zone: this.#zone, status: 'failed' }));
    return roster.rows
      .filter(([name]) => !tiles.some((tile) => isBelow(name, tile.name)))
      .map(([name, address, , count]) => ({ name, hosts: count, group: address === null }));
  }
}
