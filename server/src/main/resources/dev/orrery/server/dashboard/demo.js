// The demo's buttons, which break the cluster and mend it.

import { call } from './api.js';
import { byId, setText } from './dom.js';
import { shownHost } from './host.js';
import { onChange, state, update } from './state.js';
import { count, show } from './values.js';

let pending = Promise.resolve();
let refusal = '';

const isKilled = (name) => state.status.demo.killed.includes(name);
const isSplit = () => state.status.demo.cut_off.length > 0;
const victims = () => (state.view?.hosts ?? [])
  .filter((host) => host.state === 'alive' && host.name !== state.status.name && !isKilled(host.name));

export function startDemo() {
  onClick('demo-kill', () => {
    const { name } = victims()[Math.floor(Math.random() * victims().length)];
    return act('kill', { name });
  });
  onClick('demo-revive', async () => {
    for (const name of state.status.demo.killed) await act('revive', { name });
  });
  onClick('demo-split', () => act(isSplit() ? 'heal' : 'split'));
  onClick('host-action', () => act(isKilled(shownHost()) ? 'revive' : 'kill', { name: shownHost() }));
  onChange(['status', 'view', 'host'], render);
}

const act = (action, body) => call('POST', `demo/${action}`, body);

/** A button with nothing to do is marked but not disabled, which would take the keyboard's focus from it. */
function onClick(id, action) {
  byId(id).addEventListener('click', () => {
    pending = pending.then(async () => {
      if (byId(id).ariaDisabled === 'true') return;
      refusal = '';
      await action();
      update({ status: await call('GET', 'status') });
    }).catch((error) => (refusal = show(error.message)));
  });
}

function render() {
  const demo = state.status?.demo;
  byId('demo').hidden = !demo;
  if (!demo) return;
  byId('demo-kill').ariaDisabled = victims().length === 0;
  byId('demo-revive').ariaDisabled = demo.killed.length === 0;
  setText(byId('demo-split'), isSplit() ? 'Heal the network' : 'Split the network');
  byId('host-action').hidden = !isKilled(shownHost()) && !victims().some(({ name }) => name === shownHost());
  setText(byId('host-action'), isKilled(shownHost()) ? 'Revive' : 'Kill');
  setText(byId('demo-hint'), refusal || hint(demo));
}

function hint({ killed, cut_off: cutOff }) {
  const gone = new Set([...killed, ...cutOff]).size;
  const harm = [
    killed.length > 0 && `${killed.length === 1 ? killed[0] : count(killed.length, 'host')} killed`,
    cutOff.length > 0 && `${count(cutOff.length, 'host')} cut off`,
  ].filter(Boolean).join(', ');
  if (state.status.failed < gone) return `${harm}. Nobody was told: the others are about to notice.`;
  if (state.status.failed > gone) return 'The hosts are finding each other again.';
  return harm ? `${harm}. The rest have noticed, and carry on.` : 'These are real agents. Break something, and watch them recover.';
}
