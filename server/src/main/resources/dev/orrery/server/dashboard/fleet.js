// The fleet's panel: loads the chosen zone, and has it drawn.

import { byId, draw, html, replace, setText } from './dom.js';
import { drawGraph } from './graph.js';
import { paint, startMarks } from './marks.js';
import { MeshLoader } from './mesh-loader.js';
import { ROOT, childOf, partsOf } from './names.js';
import { repeat } from './pacing.js';
import { Palette, scaleOf } from './scale.js';
import { isMesh, onChange, state, update, zoneLink } from './state.js';
import { paintTiles } from './tiles.js';
import { drawTree } from './tree.js';
import { drawTrouble } from './trouble.js';
import { duration, show } from './values.js';
import { ZoneLoader } from './zone-loader.js';

const FRESH_MILLIS = 2500;
const BY_STATUS = { classOf: () => 'alive', legend: [] };

let loader = null;
let palette = new Palette();
/** For each page up to the one shown, the name that it comes after. */
let pages = [''];
let reload;

export function startFleet() {
  reload = repeat(load);
  startMarks(byId('map'));
  onChange(['zone'], () => {
    loader = null;
    pages = [''];
    drawCrumbs();
    reload();
  });
  onChange(['colouring'], () => {
    palette = new Palette();
    reload();
  });
  onChange(['view'], render);
  byId('refresh').addEventListener('click', () => {
    loader?.refresh();
    reload();
  });
  drawCrumbs();
}

async function load() {
  const { zone, colouring } = state;
  if (!colouring) return;
  loader ??= isMesh() ? new MeshLoader(zone) : new ZoneLoader(zone);
  const isWanted = () => zone === state.zone && colouring === state.colouring;
  let view;
  try {
    view = await loader.load(colouring, pages.at(-1));
  } catch (error) {
    if (!isWanted()) return;
    // A place in the whole statement would mislead whoever typed only an expression of it.
    setText(byId('fleet-error'), show(error.message.replace(/ at line \d+, column \d+/, '')));
    setText(byId('fleet-age'), 'Not live');
    byId('map').classList.add('stale');
    if (state.view?.zone === zone) return;
    return update({ view: { zone, colouring, tiles: [], hosts: [], failed: [], missing: [], warnings: [] } });
  }
  if (!isWanted()) return;
  setText(byId('fleet-error'), '');
  byId('map').classList.remove('stale');
  setText(byId('fleet-age'), view.ageMillis < FRESH_MILLIS ? 'Live' : `Asked ${duration(view.ageMillis)} ago`);
  update({ view: { ...view, zone, colouring } });
}

let rendered = '';

function render() {
  const { view } = state;
  drawTrouble(view);
  const signature = JSON.stringify({ ...view, ageMillis: 0, leader: state.status.leader });
  if (signature === rendered) return;
  rendered = signature;
  const shares = [...view.hosts.filter((host) => host.state === 'alive'), ...view.tiles.flatMap((tile) => tile.shares)];
  const scale = view.colouring.sql ? scaleOf(shares, palette) : BY_STATUS;
  (view.links ? drawGraph : drawTree)(byId('map'), view);
  paint(byId('map'), view, scale);
  paintTiles(byId('map'), view, scale);
  replace(byId('legend'), scale.legend);
  draw(byId('fleet-notes'), view.warnings, () => view.warnings.map((text) => html('p', { class: 'notice' }, show(text))));
  draw(byId('pages'), [pages, view.next], () => [
    pages.length > 1 && pageButton('Earlier hosts', pages.slice(0, -1)),
    view.next && pageButton('More hosts', [...pages, view.next]),
  ]);
}

function pageButton(label, target) {
  const click = () => {
    pages = target;
    reload();
  };
  return html('button', { click, 'data-key': label }, label);
}

function drawCrumbs() {
  let path = ROOT;
  const crumbs = [[ROOT, 'Fleet'], ...partsOf(state.zone).map((part) => [(path = childOf(path, part)), show(part)])];
  draw(byId('crumbs'), crumbs, () => crumbs.map(([zone, text], index) =>
    index < crumbs.length - 1
      ? html('span', {}, zoneLink(zone, text))
      : html('span', { 'aria-current': 'location', tabindex: -1, 'data-key': `${zone}/` }, text)));
}
