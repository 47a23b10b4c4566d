// Numbers and names as the terminal shows them.

function scaled(value: number, step: number, units: string[]): string {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${fixed(value, decimals)} ${units[unit]}`;
}

/** As C++ does it: an exact tie goes to the even digit, where toFixed rounds up. */
function fixed(value: number, decimals: number): string {
  const isTie = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  const scale = 10 ** decimals;
  return (isTie ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(decimals);
}

export const duration = (ns: number): string => scaled(ns, 1000, ['ns', 'us', 'ms', 's']);
export const bytes = (size: number): string => scaled(size, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB']);
export const rate = (perSecond: number, of = 'B'): string =>
  scaled(
    perSecond,
    1000,
    ['', 'k', 'M', 'G', 'T'].map((prefix) => `${prefix}${of}/s`),
  );
export const count = (n: number): string => String(Math.round(n)).replace(/\B(?=(\d{3})+$)/g, ',');
export const counted = (n: number, one: string, many = `${one}s`): string => `${count(n)} ${n === 1 ? one : many}`;
export const address = (at: number): string => `0x${Math.round(at).toString(16)}`;
export const phrase = (key: string): string => key.replace(/_/g, ' ');

/** Only nothing reads as 0, and only everything as 100. */
export function fraction(share: number): string {
  const percent = 100 * share;
  if (percent > 0 && percent < 0.01) return '<0.01%';
  if (percent >= 99.95 && percent < 100) return '>99.9%';
  return `${fixed(percent, percent > 0 && percent < 0.095 ? 2 : 1)}%`;
}

export function withUnit(value: number, unit: string): string {
  if (unit === '%') return `${fixed(value, 2)}%`;
  if (unit === 'bytes') return bytes(Math.round(value));
  if (unit === 'bytes/s') return rate(value);
  if (unit === 'flop/s') return rate(value, 'FLOP');
  if (unit === 'ns') return duration(Math.round(value));
  if (unit === 'level') return `${Number(value.toPrecision(3))} of 10`;
  const text = value >= 1000 || Number.isInteger(value) ? count(value) : String(Number(value.toPrecision(4)));
  return unit === 'count' || unit === 'ratio' ? text : `${text} ${unit}`;
}

/** A time since the recording began, with the digits that tell apart two that are `step` apart. */
export function instant(ns: number, step = 1, largest = ns): string {
  const power = largest >= 1e9 ? 9 : largest >= 1e6 ? 6 : largest >= 1e3 ? 3 : 0;
  const decimals = Math.max(0, power - Math.floor(Math.log10(Math.max(step, 1)) + 1e-9));
  return `${(ns / 10 ** power).toFixed(decimals)} ${['ns', 'us', 'ms', 's'][power / 3]}`;
}

/** The options that choose exactly this time. */
export function timeOptions(from: number, to: number): string {
  const seconds = (ns: number) => `${(Math.max(ns, 0) / 1e9).toFixed(9).replace(/\.?0+$/, '')}s`;
  return `--from ${seconds(Math.floor(from))} --to ${seconds(Math.ceil(to))}`;
}

const ESCAPES: Record<string, string | undefined> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Control characters, and those that reorder text, become \n, \x1b, \u202e. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return ESCAPES[character] ?? (code.length <= 2 ? `\\x${code.padStart(2, '0')}` : `\\u${code}`);
  });
}

export function shortened(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1)}…`;
}
