// Draws each child of a large zone as one tile.

import { html, replace } from './dom.js';
import { caption, mark } from './marks.js';
import { compareNames, lastPart } from './names.js';
import { count, digits, show } from './values.js';

export function tilesOf(tiles) {
  const names = tiles.map(({ name }) => name).sort(compareNames);
  return names.length > 0 && html('div', { class: 'tiles' }, names.map((name) => html('button', mark('zone', name))));
}

export function paintTiles(map, { tiles, colouring }, scale) {
  const byName = new Map(tiles.map((tile) => [tile.name, tile]));
  for (const element of map.querySelectorAll('[data-mark="zone"]')) {
    const { name, hosts, failed, shares } = byName.get(element.dataset.key);
    const bands = new Map(colouring.sql ? [] : [['alive', hosts]]);
    for (const share of shares) {
      const kind = scale.classOf(share.value);
      bands.set(kind, (bands.get(kind) ?? 0) + share.hosts);
    }
    element.className = failed > 0 ? 'tile hurt' : 'tile';
    element.title = [name, ...shares.slice(0, 12).map((share) => `${show(share.value)}: ${count(share.hosts, 'host')}`)].join('\n');
    replace(element,
      html('span', {}, html('strong', {}, lastPart(name)), ' ', failed > 0 && html('span', { class: 'loss' }, `${digits(failed)} failed`)),
      html('span', { class: 'shares' }, [...bands].sort().map(band)),
      html('span', { class: 'muted' }, count(hosts, 'host'), shares.length === 1 && [' · ', html('bdi', {}, caption(shares[0].value))]));
  }
}

function band([kind, hosts]) {
  const element = html('i', { class: kind });
  element.style.flexGrow = hosts;
  return element;
}
