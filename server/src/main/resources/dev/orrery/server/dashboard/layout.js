// Places a graph's nodes so that distances on the page follow distances in hops. The same graph gets the same places.
// It starts from pivot MDS (Brandes and Pich), whose time is linear in the links, and then relaxes a small graph.

const PIVOTS = 30;
const MAX_RELAXED = 300;
const ITERATIONS = 60;

/** @param links pairs of node numbers. Returns an [x, y] for each node, in hops, with x the longer side. */
export function layOut(size, links) {
  const neighbours = Array.from({ length: size }, () => []);
  for (const [a, b] of links) {
    neighbours[a].push(b);
    neighbours[b].push(a);
  }
  const places = project(pivotDistances(neighbours));
  if (size <= MAX_RELAXED) relax(places, neighbours.map((_, node) => hopsFrom(node, neighbours)));
  return places;
}

/** A node that cannot be reached counts as a little beyond the farthest that can. */
function hopsFrom(source, neighbours) {
  const hops = new Float64Array(neighbours.length).fill(-1);
  const queue = [source];
  hops[source] = 0;
  for (const node of queue) {
    for (const next of neighbours[node]) {
      if (hops[next] < 0) {
        hops[next] = hops[node] + 1;
        queue.push(next);
      }
    }
  }
  const beyond = Math.max(hops[queue.at(-1)] + 1, Math.sqrt(neighbours.length) / 2);
  return hops.map((distance) => (distance < 0 ? beyond : distance));
}

/** Each pivot is the node farthest from those before it. */
function pivotDistances(neighbours) {
  const rows = [];
  let nearest = new Float64Array(neighbours.length).fill(Infinity);
  while (rows.length < Math.min(PIVOTS, neighbours.length)) {
    const hops = hopsFrom(nearest.indexOf(nearest.reduce((a, b) => Math.max(a, b))), neighbours);
    nearest = nearest.map((distance, node) => Math.min(distance, hops[node]));
    rows.push(hops);
  }
  return rows;
}

const mean = (numbers) => numbers.reduce((a, b) => a + b) / numbers.length;

function dot(a, b) {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/** Projects the doubly centred squared distances on their two main axes, found by power iteration. */
function project(distances) {
  const squares = distances.map((row) => row.map((hops) => hops * hops));
  const columnMeans = squares[0].map((_, node) => mean(squares.map((row) => row[node])));
  const rows = squares.map((row) => {
    const shift = mean(row) - mean(columnMeans);
    return row.map((square, node) => square - columnMeans[node] - shift);
  });
  const product = rows.map((a) => rows.map((b) => dot(a, b)));
  const axes = [];
  for (const seed of [1, 2]) {
    let axis = rows.map((_, i) => Math.sin(seed * (i + 1)));
    for (let i = 0; i < ITERATIONS; i++) {
      axis = product.map((row) => dot(row, axis));
      const overlap = axes.length > 0 ? dot(axis, axes[0]) : 0;
      axis = axis.map((weight, k) => weight - overlap * (axes[0]?.[k] ?? 0));
      const length = Math.hypot(...axis) || 1;
      axis = axis.map((weight) => weight / length);
    }
    axes.push(axis);
  }
  const [xs, ys] = axes.map((axis) => {
    const along = columnMeans.map((_, node) => dot(axis, rows.map((row) => row[node])));
    const spread = Math.sqrt(Math.sqrt(mean(along.map((value) => value * value))) * Math.sqrt(rows.length) * 2) || 1;
    return along.map((value) => value / spread);
  });
  return Array.from(xs, (x, node) => [x, ys[node]]);
}

/** Stress majorization. It also parts nodes that the pivots cannot tell apart, such as two leaves of one hub. */
function relax(places, hops) {
  places.forEach((place, node) => {
    place[0] += Math.cos(node * 2.4) / 100;
    place[1] += Math.sin(node * 2.4) / 100;
  });
  for (let i = 0; i < ITERATIONS; i++) {
    places.forEach(([x, y], node) => {
      let [sumX, sumY, weights] = [0, 0, 0];
      places.forEach(([otherX, otherY], other) => {
        if (other === node) return;
        const weight = 1 / hops[node][other] ** 2;
        const stretch = hops[node][other] / (Math.hypot(x - otherX, y - otherY) || 1);
        sumX += weight * (otherX + stretch * (x - otherX));
        sumY += weight * (otherY + stretch * (y - otherY));
        weights += weight;
      });
      if (weights > 0) places[node] = [sumX / weights, sumY / weights];
    });
  }
}
