// Calls the agent. Nothing here holds a connection open, since a browser has only six to a host for all its tabs.

import { parse } from './values.js';

const SESSION = 'session';
const TIMEOUT_MILLIS = 40_000;

/** Has the event "ended", whose detail is the reason, when the agent no longer takes the session. */
export const session = new EventTarget();

export const isSignedIn = () => sessionStorage.getItem(SESSION) !== null;

/** Session storage belongs to one tab and one origin, port included. */
export async function signIn(code) {
  sessionStorage.setItem(SESSION, (await send('POST', 'session', code)).session);
}

export async function signOut() {
  await call('DELETE', 'session').finally(() => end(''));
}

export async function call(method, path, body, timeoutMillis) {
  try {
    return await send(method, path, sessionStorage.getItem(SESSION), body, timeoutMillis);
  } catch (error) {
    if (error.status === 401) end('The session has ended.');
    throw error;
  }
}

export const get = (path, parameters = {}) => call('GET', `${path}?${new URLSearchParams(parameters)}`);

export const query = (sql, zone, ...params) => call('POST', 'v1/query', { sql, zone, params });

function end(reason) {
  sessionStorage.removeItem(SESSION);
  session.dispatchEvent(new CustomEvent('ended', { detail: reason }));
}

async function send(method, path, secret, body, timeoutMillis = TIMEOUT_MILLIS) {
  const response = await fetch(path, {
    method,
    headers: { Authorization: `Bearer ${secret}` },
    body: body && JSON.stringify(body),
    credentials: 'omit',
    redirect: 'error',
    signal: AbortSignal.timeout(timeoutMillis),
  }).catch(() => {
    throw new Error('the agent does not answer');
  });
  const isJson = response.headers.get('Content-Type')?.startsWith('application/json');
  const reply = isJson ? parse(await response.text()) : {};
  if (!response.ok) {
    throw Object.assign(new Error(reply.error ?? `HTTP status ${response.status}`), { status: response.status });
  }
  return reply;
}
