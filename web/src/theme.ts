// The colours of data. They start from Okabe and Ito's set, which stays distinct under each kind of colour
// blindness, and all take dark text. The style sheet has the rest.

export const HUES = {
  blue: '#3d8fd1',
  sky: '#56b4e9',
  green: '#2cb48c',
  yellow: '#ecdc48',
  orange: '#e9a520',
  vermilion: '#e2662a',
  purple: '#d68bb5',
  grey: '#a7b0bd',
};

export const TEXT_ON_DATA = '#10151c';

const KINDS: Record<string, string[] | undefined> = {
  kernel: [HUES.sky, '#8fb4f5', '#93d2f2', '#5c9fe6', '#b4cdf7'],
  graph: [HUES.blue],
  copy: [HUES.orange],
  memset: [HUES.yellow],
  copy_call: ['#f0cb86'],
  wait: [HUES.purple],
  allocation: ['#c2b49a'],
  failure: [HUES.vermilion],
  range: ['#7fd1b7', '#aee3d2', '#5cc2a2'],
  open_range: ['#cfe8df'],
  mark: [HUES.green],
  path_host: [HUES.vermilion],
  path_gpu: [HUES.blue],
  gpu_fault: ['#c9304e'],
  cpu_fault: [HUES.purple],
  page_event: ['#8a8f98'],
  'migration: page fault': [HUES.orange],
  'migration: speculation': [HUES.sky],
  'migration: user prefetch': [HUES.green],
  'migration: eviction': ['#7a5bd0'],
  'migration: access counters': [HUES.yellow],
};

/** With a name, one of the kind's shades, so that neighbours differ. */
export function colourOf(kind: string, name = ''): string {
  const shades = KINDS[kind] ?? [HUES.grey];
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (Math.imul(hash, 31) + name.charCodeAt(i)) >>> 0;
  return shades[hash % shades.length];
}

const INKS = ['text', 'muted', 'line', 'surface', 'shade', 'accent', 'path', 'mark', 'font'] as const;
export type Inks = Record<(typeof INKS)[number], string>;

/** The style sheet's variables, for a canvas. */
export function readInks(): Inks {
  const style = getComputedStyle(document.documentElement);
  return Object.fromEntries(INKS.map((name) => [name, style.getPropertyValue(`--${name}`).trim()])) as Inks;
}

const listeners: (() => void)[] = [];

export function onThemeChange(listener: () => void): void {
  listeners.push(listener);
}

function setDark(dark: boolean): void {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  for (const listener of listeners) listener();
}

export function toggleTheme(): void {
  setDark(document.documentElement.dataset.theme !== 'dark');
}

export function followSystemTheme(): void {
  const dark = matchMedia('(prefers-color-scheme: dark)');
  dark.addEventListener('change', () => setDark(dark.matches));
  setDark(dark.matches);
}
