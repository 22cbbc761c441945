// Signs in, and starts the panels.

import { isSignedIn, session, signIn, signOut } from './api.js';
import { startCharts } from './charts.js';
import { startColouring } from './colouring.js';
import { startConsole } from './console.js';
import { startDemo } from './demo.js';
import { byId } from './dom.js';
import { startFind } from './find.js';
import { startFleet } from './fleet.js';
import { startHost } from './host.js';
import { startStatus } from './status.js';
import { startTheme } from './theme.js';

const codeInAddress = () => new URLSearchParams(location.hash.slice(1)).get('code');

function showGate(reason) {
  byId('app').hidden = true;
  byId('summary').hidden = byId('sign-out').hidden = true;
  byId('gate').hidden = false;
  byId('gate-reason').textContent = reason;
  document.title = 'Orrery';
}

async function start() {
  const code = codeInAddress();
  let refusal = '';
  if (code !== null) {
    history.replaceState(null, '', location.pathname);
    await signIn(encodeURIComponent(code)).catch((error) => {
      refusal = error.status === 401 ? 'That link has been used, or has expired.' : `Cannot sign in: ${error.message}.`;
    });
  }
  if (!isSignedIn()) return showGate(refusal);
  session.addEventListener('ended', (event) => showGate(event.detail), { once: true });
  byId('sign-out').addEventListener('click', signOut);
  byId('app').hidden = byId('sign-out').hidden = false;
  [startStatus, startColouring, startFleet, startFind, startHost, startCharts, startConsole, startDemo].forEach((run) => run());
}

// A new link, pasted into a tab that is already here, changes only the fragment.
addEventListener('hashchange', () => codeInAddress() !== null && location.reload());
startTheme();
start();
