
const DOWN = -1;
const MARGIN = 18;
const canvas = byId('network');
const slider = byId('round');
const nodeCount = data.x.length;
const lastRound = data.leaders.length - 1;
// For each node: DOWN, or twice the index of the name that it gives, plus one if that is the wrong leader.
const named = new Int32Array(nodeCount);
let framesApplied = 0;
let points = [];
let backdrop;
let playing;

const leaderList = phase => phase.leaders.join(', ') + (phase.leaderCount > phase.leaders.length ? ` and ${number(phase.leaderCount - phase.leaders.length)} more` : '');
const duration = phase => phase.rounds === undefined ? 'never' : counted(phase.rounds, 'round');

function describe() {
  document.title = byId('title').textContent = data.title;
  byId('settings').textContent = data.settings;
  const {start, recovery} = data.runs[0];
  const figure = (above, value, below) => element('div', 'card', element('span', '', above), element('b', value.length > 12 ? 'long' : '', value), element('span', '', below));
  byId('figures').append(
    figure('Network', counted(data.size, 'node'), `${counted(data.linkCount, 'link')}, ${counted(data.components, 'component')}`),
    figure('Settled in', duration(start), `farthest node: ${counted(start.eccentricity, 'hop')}`),
    figure(start.leaderCount === 1 ? 'Leader' : 'Leaders', leaderList(start), `seed ${data.runs[0].seed}`));
  if (recovery) {
    byId('figures').append(
      figure('Recovered in', duration(recovery), `farthest node: ${counted(recovery.eccentricity, 'hop')}`),
      figure('Then led by', leaderList(recovery), 'once the first was gone'));
  }
  const notes = [
    nodeCount < data.size ? ` A sample of ${number(nodeCount)} nodes is drawn.` : '',
    data.linkCount > 0 && data.links.length === 0 ? ' There are too many links to draw.' : '',
    data.skipsRounds ? ' The picture skips some rounds, to keep the page small.' : ''];
  byId('key').append(...notes);
  const killed = data.runs.some(run => run.recovery);
  byId('runs').hidden = data.runCount === 1;
  byId('runs').append(
    table(['Seed', 'Settled in', 'Leaders', ...killed ? ['Recovered in', 'Leaders after'] : []], data.runs.map(run =>
      [run.seed, duration(run.start), leaderList(run.start), ...run.recovery ? [duration(run.recovery), leaderList(run.recovery)] : []])),
    element('p', 'note', 'The pictures above show the first run.' + (data.runs.length < data.runCount ? ` These are the first ${data.runs.length} of ${number(data.runCount)}.` : '')));
}

function layOut() {
  const extent = values => [Math.min(...values), Math.max(...values) - Math.min(...values)];
  const [[left, wide], [bottom, high]] = [extent(data.x), extent(data.y)];
  const width = canvas.clientWidth;
  const scale = Math.min((width - 2 * MARGIN) / (wide || 1e-9), 480 / (high || 1e-9));
  const height = Math.max(120, high * scale + 2 * MARGIN);
  points = data.x.map((x, node) => [(width - wide * scale) / 2 + (x - left) * scale, (height + high * scale) / 2 - (data.y[node] - bottom) * scale]);
  backdrop = document.createElement('canvas');
  canvas.width = backdrop.width = width * devicePixelRatio;
  canvas.height = backdrop.height = height * devicePixelRatio;
  const pen = backdrop.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.strokeStyle = colour('link');
  pen.globalAlpha = data.links.length > 4000 ? 0.22 : 0.65;
  for (let i = 0; i < data.links.length; i += 2) {
    pen.beginPath();
    pen.moveTo(...points[data.links[i]]);
    pen.lineTo(...points[data.links[i + 1]]);
    pen.stroke();
  }
}

function seek(round) {
  if (framesApplied > 0 && data.frames[framesApplied - 1][0] > round) {
    framesApplied = 0;
  }
  for (; framesApplied < data.frames.length && data.frames[framesApplied][0] <= round; framesApplied++) {
    const frame = data.frames[framesApplied];
    for (let i = 1; i < frame.length; i += 2) {
      named[frame[i]] = frame[i + 1];
    }
  }
}

function draw() {
  const round = Number(slider.value);
  seek(round);
  const pen = canvas.getContext('2d');
  pen.resetTransform();
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(backdrop, 0, 0);
  pen.scale(devicePixelRatio, devicePixelRatio);
  const radius = Math.max(1.8, Math.min(8, 72 / Math.sqrt(nodeCount)));
  const [right, card, ink, soft] = ['right', 'card', 'ink', 'soft'].map(colour);
  const leads = node => named[node] >> 1 === node;
  // Wrong leaders take hues from all round the wheel but the blues.
  const fill = cell => cell === DOWN ? card : cell % 2 === 0 ? right : `hsl(${270 + ((cell >> 1) * 0.618034 % 1) * 265} 68% 54%)`;
  for (const node of [...named.keys()].sort((a, b) => leads(a) - leads(b))) {
    const ringed = leads(node) && data.leaders[round] <= 200;
    pen.beginPath();
    pen.arc(...points[node], ringed ? radius + 3 : radius, 0, 2 * Math.PI);
    pen.fillStyle = fill(named[node]);
    pen.strokeStyle = leads(node) ? ink : named[node] === DOWN ? soft : card;
    pen.lineWidth = ringed ? 2.5 : named[node] === DOWN ? 1.5 : 0.6;
    pen.fill();
    pen.stroke();
  }
  byId('status').textContent = `Round ${number(round)}: ${counted(data.leaders[round], 'leader')}, ${number(data.wrong[round])} wrong`;
  plot.redraw(false);
}

function drawMarks(on) {
  const pen = on.ctx;
  const rule = (round, stroke, dash) => {
    const x = on.valToPos(round, 'x', true);
    pen.strokeStyle = stroke;
    pen.setLineDash(dash);
    pen.beginPath();
    pen.moveTo(x, on.bbox.top);
    pen.lineTo(x, on.bbox.top + on.bbox.height);
    pen.stroke();
    return x;
  };
  pen.save();
  pen.lineWidth = devicePixelRatio;
  pen.fillStyle = colour('soft');
  pen.textAlign = 'right';
  data.marks.forEach(([round, text], index) => pen.fillText(
    text.slice(0, 30), rule(round, colour('soft'), [4, 4]) - 5, on.bbox.top + (10 + 15 * (index % 4)) * devicePixelRatio));
  rule(Number(slider.value), colour('ink'), []);
  pen.restore();
}

function showTip(event) {
  const away = node => Math.hypot(points[node][0] - event.offsetX, points[node][1] - event.offsetY);
  const node = points.reduce((best, _, each) => away(each) < away(best) ? each : best, 0);
  const tip = byId('tip');
  tip.hidden = away(node) > 14;
  tip.textContent = `${data.names[node]} ${data.labels[node]}\n` + (named[node] === DOWN ? 'is down' : `names ${data.names[named[node] >> 1]}`);
  tip.style.left = Math.min(event.offsetX + 12, canvas.clientWidth - tip.offsetWidth) + 'px';
  tip.style.top = event.offsetY + 14 + 'px';
}

function goTo(round) {
  slider.value = round;
  draw();
}

function play(on) {
  clearInterval(playing);
  playing = undefined;
  byId('play').textContent = on ? 'Pause' : 'Play';
  if (on) {
    goTo(Number(slider.value) % lastRound);
    playing = setInterval(() => {
      goTo(Number(slider.value) + Math.ceil(lastRound / 400));
      if (Number(slider.value) === lastRound) {
        play(false);
      }
    }, Math.max(40, Math.min(250, 12000 / lastRound)));
  }
}

describe();
slider.max = lastRound;
// Open part of the way to agreement, where there is most to see.
slider.value = Math.ceil((data.runs[0].start.rounds ?? lastRound) / 3);
const steps = uPlot.paths.stepped({align: 1});
const plot = chart(byId('chart'), 270, 'Nodes', [
  {label: 'Leaders', values: data.leaders, stroke: () => colour('right'), paths: steps},
  {label: 'Nodes naming a wrong leader', values: data.wrong, stroke: () => colour('wrong'), paths: steps},
], {draw: [drawMarks]});
plot.over.addEventListener('click', () => goTo(plot.cursor.idx));
slider.addEventListener('input', draw);
byId('play').addEventListener('click', () => play(playing === undefined));
canvas.addEventListener('pointermove', showTip);
canvas.addEventListener('pointerleave', () => { byId('tip').hidden = true; });
addEventListener('resize', () => { layOut(); draw(); });
layOut();
requestAnimationFrame(draw);
