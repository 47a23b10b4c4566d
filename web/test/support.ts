// A test file's argument is the build folder, and it runs at the top of the source tree.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { Span } from '../src/data/recording';
import { Stats } from '../src/data/types';
import { launchChromium, openReport } from '../tools/browser';

export const BUILD = process.argv[2];
export const WARPSIGHT = join(BUILD, 'bin/warpsight');
export const TORCH = 'examples/recordings/pitfalls/torch_item.default/slow';
export const DEEP = 'examples/recordings/kernels_target';
export const scratch = mkdtempSync(join(tmpdir(), 'warpsight-page-'));

let browser: Browser | undefined;
let reports = 0;

after(async () => {
  await browser?.close();
  rmSync(scratch, { recursive: true });
});

export function warpsight(...words: string[]): string {
  return execFileSync(WARPSIGHT, words, { encoding: 'utf8', stdio: 'pipe', maxBuffer: Infinity });
}

export function json<T>(...words: string[]): T {
  return JSON.parse(warpsight(...words, '--format', 'json')) as T;
}

export function report(...words: string[]): string {
  const path = join(scratch, `${++reports}.html`);
  warpsight('report', ...words, '-o', path);
  return path;
}

/** Every use of a page also checks that it logs nothing, throws nothing and requests nothing. */
export async function withPage(
  path: string,
  use: (page: Page) => Promise<void>,
  options?: BrowserContextOptions,
): Promise<void> {
  browser ??= await launchChromium();
  const { page, mishaps } = await openReport(browser, path, options);
  await use(page);
  await painted(page);
  await page.close();
  assert.deepEqual(mishaps, []);
}

export async function painted(page: Page): Promise<void> {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

export async function view(page: Page): Promise<Span> {
  await painted(page);
  return page.locator('.tracks').evaluate(({ dataset }) => ({ from: Number(dataset.from), to: Number(dataset.to) }));
}

/** The exact numbers behind the texts. */
export function values(page: Page, selector: string): Promise<(number | null)[]> {
  return page
    .locator(selector)
    .evaluateAll((all) => all.map((one) => (one.hasAttribute('value') ? Number(one.getAttribute('value')) : null)));
}

export async function showAllRows(page: Page, within: string): Promise<void> {
  const more = page.locator(`${within} > .table > .more, ${within} > .frame > .table > .more`);
  while (await more.isVisible()) await more.click();
}

export async function pressInTimeline(page: Page, ...keys: string[]): Promise<void> {
  await page.locator('.tracks').focus();
  for (const key of keys) await page.keyboard.press(key);
}

type Sums = [count: number, ns: number];
type Timings = { calls: number; total_ns: number | null }[];

/** What the selected span's table adds up to, beside what `stats` gives for the options that the page shows. */
export async function spanTotals(
  page: Page,
  inputs: string[],
): Promise<Record<'shown' | 'expected', Record<'gpu' | 'calls', Sums>>> {
  await showAllRows(page, '#selection');
  const rows = await page.locator('#selection tbody tr').evaluateAll((all) =>
    all.map((row) => ({
      sort: row.children[1].textContent,
      figures: Array.from(row.querySelectorAll('data'), (cell) => Number(cell.value)),
    })),
  );
  const shown = (sort: string) =>
    rows
      .filter((row) => row.sort === sort)
      .reduce<Sums>(([count, ns], { figures }) => [count + figures[2], ns + figures[3]], [0, 0]);
  const options = (await page.locator('#selection .item-title code').innerText()).split(' ');
  const stats = json<Stats & Record<'copies' | 'memsets' | 'graphs' | 'api_calls', Timings>>(
    'stats',
    ...inputs,
    ...options,
  );
  const sum = (timings: Timings) =>
    timings.reduce<Sums>(([count, ns], row) => [count + row.calls, ns + (row.total_ns ?? 0)], [0, 0]);
  return {
    shown: { gpu: shown('GPU'), calls: shown('API call') },
    expected: {
      gpu: sum([...stats.kernels, ...stats.copies, ...stats.memsets, ...stats.graphs]),
      calls: sum(stats.api_calls),
    },
  };
}

/** How many of a canvas's pixels have this colour, which is like #e9a520. */
export async function pixels(page: Page, selector: string, colour: string): Promise<number> {
  await painted(page);
  return page.locator(selector).evaluate(
    (canvas: HTMLCanvasElement, wanted) => {
      // Chromium logs a hint if one canvas is read often.
      const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d')!;
      pen.drawImage(canvas, 0, 0);
      const { data } = pen.getImageData(0, 0, canvas.width, canvas.height);
      let found = 0;
      for (let i = 0; i < data.length; i += 4)
        if (((data[i] << 16) | (data[i + 1] << 8) | data[i + 2]) === wanted) found++;
      return found;
    },
    parseInt(colour.slice(1), 16),
  );
}
