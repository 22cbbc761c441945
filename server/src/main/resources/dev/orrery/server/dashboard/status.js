// Follows what the agent knows without asking anyone, and sums it up at the top of the page.

import { call, get } from './api.js';
import { byId, draw, html, setText } from './dom.js';
import { repeat } from './pacing.js';
import { hostLink, onChange, state, update } from './state.js';
import { digits, duration } from './values.js';

const TIMEOUT_MILLIS = 5000;
const STALE_MILLIS = 5000;

export function startStatus() {
  onChange(['status', 'view'], summarize);
  repeat(async () => {
    let problem;
    try {
      update({ status: await call('GET', 'status', undefined, TIMEOUT_MILLIS) });
      problem = state.status.problem;
      const queries = problem ? state.queries : (await get('v1/queries')).rows;
      if (JSON.stringify(queries) !== JSON.stringify(state.queries)) update({ queries });
    } catch (error) {
      problem = error.message;
    }
    const isolation = state.status?.isolation ? `Only part of the fleet is shown: ${state.status.isolation}.` : '';
    setText(byId('offline'), problem ? `Not live: ${problem}. Trying again.` : isolation);
    byId('app').classList.toggle('stale', Boolean(problem));
  });
}

/** An answer's list may name whole zones, whose size it does not give. */
function countMissing() {
  const { hosts = [], missing = [] } = state.view ?? {};
  const named = hosts.filter((host) => host.state === 'missing');
  const exact = named.length > 0 && !named.some(({ group }) => group);
  return missing.length > 0 && (exact ? digits(named.length) : `${digits(Math.max(named.length, missing.length))}+`);
}

function summarize() {
  const { name, version, hosts, failed, leader, age_ms: ageMillis } = state.status;
  const missing = countMissing();
  const age = ageMillis > STALE_MILLIS && duration(ageMillis);
  const pill = (kind, ...content) => html('span', { class: `pill ${kind}` }, content);
  const figure = (number) => html('strong', {}, digits(number));
  document.title = `${failed ? `(${digits(failed)} failed) ` : ''}Orrery · ${name}`;
  draw(byId('summary'), [name, hosts, failed, missing, leader, age], () => [
    pill('alive', figure(hosts), ' alive'),
    pill(failed ? 'failed' : '', figure(failed), ' failed'),
    missing && pill('missing', html('strong', {}, missing), ' missing'),
    leader && pill('', 'led by ', hostLink(leader)),
    age && pill('missing', `${age} old`),
    html('span', { class: 'muted' }, 'seen from ', hostLink(name), ` · ${version}`),
  ]);
}
