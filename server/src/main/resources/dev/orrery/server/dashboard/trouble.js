// Lists the failed and the missing by name, since a cell among thousands is easily overlooked.

import { byId, draw, html } from './dom.js';
import { ROOT } from './names.js';
import { hostLink, state, zoneLink } from './state.js';
import { digits, sum } from './values.js';

const MAX_LISTED = 30;

export function drawTrouble({ zone, tiles, failed, missing }) {
  const hurt = tiles.filter((tile) => tile.failed > 0).map((tile) => ({ name: tile.name, hosts: tile.failed, open: true }));
  const losses = [...failed, ...hurt];
  const here = sum(losses, ({ hosts }) => hosts);
  const elsewhere = zone === ROOT ? 0 : state.status.failed - here;
  draw(byId('trouble'), [losses, missing, elsewhere], () => [
    here > 0 && notice('bad', `${digits(here)} failed`, losses, loss),
    elsewhere > 0 && html('p', { class: 'notice bad' }, `${digits(elsewhere)} failed `, zoneLink(ROOT, 'elsewhere in the fleet')),
    missing.length > 0 && notice('', 'Believed alive, but did not answer', missing, (name) => html('bdi', {}, name)),
  ]);
}

function loss({ name, hosts, group, open }) {
  if (!group && !open) return hostLink(name);
  return html('span', {}, open ? zoneLink(name) : html('bdi', {}, name), ` (${digits(hosts)})`);
}

function notice(kind, title, items, describe) {
  const more = items.length - MAX_LISTED;
  return html('p', { class: `notice chips ${kind}` },
    html('strong', {}, title), items.slice(0, MAX_LISTED).map(describe), more > 0 && `and ${digits(more)} more`);
}
