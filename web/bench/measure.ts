// Prints, as cells of a Markdown table, how soon a report shows and how smoothly it moves.
// Usage: web/tools/run web/bench/measure.ts REPORT.html

import { Page } from 'playwright-core';
import { launchChromium, openReport } from '../tools/browser';

const LOADS = 5;
const SCREEN = { viewport: { width: 1920, height: 1080 } };

/** Holds a key, and returns the times between the frames in which the timeline showed another span. */
async function hold(page: Page, key: string, ms: number): Promise<number[]> {
  await page.keyboard.down(key);
  const gaps = await page.evaluate(async (length) => {
    const { dataset } = document.querySelector<HTMLElement>('.tracks')!;
    const times: number[] = [];
    for (let shown = '', until = performance.now() + length; performance.now() < until;) {
      await new Promise(requestAnimationFrame);
      if (shown !== `${dataset.from} ${dataset.to}`) times.push(performance.now());
      shown = `${dataset.from} ${dataset.to}`;
    }
    return times.slice(1).map((time, i) => time - times[i]);
  }, ms);
  await page.keyboard.up(key);
  return gaps;
}

const quantile = (values: number[], share: number) =>
  [...values].sort((a, b) => a - b)[Math.floor(share * (values.length - 1))];
const frameRate = (gaps: number[]) => (1000 * gaps.length) / gaps.reduce((sum, gap) => sum + gap, 0);

/** From the start of navigation until a frame with the findings and the timeline is out, in a new browser. */
async function firstPicture(path: string): Promise<number> {
  const browser = await launchChromium();
  const { page } = await openReport(browser, path, SCREEN);
  const ms = await page.evaluate(async () => {
    await new Promise(requestAnimationFrame);
    return performance.now();
  });
  await browser.close();
  return ms;
}

/** From the whole run down to single events, panning at each scale, and back out. */
async function moves(path: string): Promise<number[][]> {
  const browser = await launchChromium();
  const { page, mishaps } = await openReport(browser, path, SCREEN);
  await page.locator('.scroller').evaluate((scroller) => scroller.scrollIntoView());
  await page.keyboard.press('0');
  const all = [];
  for (let level = 0; level < 5; level++)
    all.push(await hold(page, 'w', 700), await hold(page, 'd', 700), await hold(page, 'a', 700));
  all.push(await hold(page, 's', 3500));
  await browser.close();
  if (mishaps.length > 0) throw new Error(mishaps.join('\n'));
  return all;
}

const path = process.argv[2];
const loads = [];
for (let i = 0; i < LOADS; i++) loads.push((await firstPicture(path)) / 1000);
const gaps = await moves(path);
const cells = [
  `${quantile(loads, 0.5).toFixed(2)} s (${Math.max(...loads).toFixed(2)})`,
  `${frameRate(gaps.flat()).toFixed(0)} (${Math.min(...gaps.map(frameRate)).toFixed(0)})`,
];
console.log(cells.join(' | '));
