
const COLOURS = {'k = 1.5': '#d9622b', 'k = 2': '#c9a000', 'k = 2 / 3': '#a052c7', wave: '#1f9e78', pulse: '#3577e0'};
const VERDICTS = {AGREES: 'Agrees', PARTLY: 'Partly', DIFFERS: 'Differs', NOT_IN_PAPER: ''};
const stroke = finding => COLOURS[finding.setting.split(',')[0]];
const printed = finding => finding.setting.endsWith('as printed');

function setting(finding) {
  const swatch = element('span', 'swatch');
  swatch.style.borderTop = `3px ${printed(finding) ? 'dotted' : 'solid'} ${stroke(finding)}`;
  return element('span', '', swatch, finding.setting);
}

document.title = 'The leader election paper, run again';
byId('scale').textContent = `${counted(data.runs, 'run')} of ${counted(data.nodes, 'node')}`;
const findings = data.panels.flatMap(panel => panel.findings);
for (const [verdict, words] of [['AGREES', 'agree with the paper'], ['PARTLY', 'partly agree'], ['DIFFERS', 'differ']]) {
  const count = findings.filter(finding => finding.verdict === verdict).length;
  byId('figures').append(element('div', 'card', element('b', verdict, counted(count, 'curve')), element('span', '', words)));
}
for (const panel of data.panels) {
  const holder = element('div', '');
  byId('panels').append(element('section', 'card',
    element('h2', '', `Figure ${panel.figure}. ${panel.title}`),
    holder,
    table(['Setting', 'The paper says', 'Measured', ''], panel.findings.map(finding => [
      setting(finding),
      finding.paperSays || element('span', 'soft', 'not in the paper'),
      finding.measured,
      element('span', finding.verdict, VERDICTS[finding.verdict])]))));
  chart(holder, 320, 'Leaders', panel.findings.map(finding => ({
    label: finding.setting,
    values: finding.leaders,
    stroke: stroke(finding),
    ...printed(finding) ? {dash: [3, 3], width: 1, alpha: 0.6} : {width: 1.6},
  })));
}
