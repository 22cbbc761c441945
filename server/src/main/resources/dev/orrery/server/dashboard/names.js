// Paths of hosts and zones, and quoting for SQL.

export const ROOT = '/';

export const parentOf = (path) => path.slice(0, Math.max(1, path.lastIndexOf('/')));

export const lastPart = (path) => path.slice(path.lastIndexOf('/') + 1);

export const partsOf = (path) => path.split('/').filter(Boolean);

export const childOf = (zone, part) => (zone === ROOT ? '' : zone) + '/' + part;

export const isBelow = (path, zone) => path.startsWith(childOf(zone, ''));

/** Puts web2 before web10. */
export const compareNames = new Intl.Collator('en', { numeric: true }).compare;

export const sqlName = (name) => `"${name.replaceAll('"', '""')}"`;

export const sqlText = (text) => `'${text.replaceAll("'", "''")}'`;
