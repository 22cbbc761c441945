// Light or dark: the system's choice, until the visitor makes another.

import { byId } from './dom.js';

const system = matchMedia('(prefers-color-scheme: dark)');

export function startTheme() {
  const button = byId('theme');
  const other = () => ((localStorage.getItem('theme') ?? (system.matches ? 'dark' : 'light')) === 'dark' ? 'light' : 'dark');
  function apply() {
    document.documentElement.dataset.theme = localStorage.getItem('theme') ?? '';
    button.textContent = other() === 'dark' ? 'Dark' : 'Light';
    button.ariaLabel = `Use the ${other()} theme`;
  }
  button.addEventListener('click', () => {
    localStorage.setItem('theme', other());
    apply();
  });
  system.addEventListener('change', apply);
  apply();
}
