// What a reader does with the page.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Page } from 'playwright-core';
import { Span } from '../src/data/recording';
import { Diagnosis, Stats } from '../src/data/types';
import { HUES } from '../src/theme';
import { gutterOf } from '../src/timeline/layout';
import { json, pixels, pressInTimeline, report, spanTotals, TORCH, values, view, withPage } from './support';

const path = report(TORCH);
const lengthOf = ({ from, to }: Span) => to - from;

/** The part of the canvas that has the tracks. */
async function plotBox(page: Page) {
  await page.locator('.scroller').scrollIntoViewIfNeeded();
  const box = (await page.locator('.tracks').boundingBox())!;
  return { ...box, x: box.x + gutterOf(box.width), width: box.width - gutterOf(box.width) };
}

test('a click on a finding zooms to a call that it blames', () =>
  withPage(path, async (page) => {
    const [finding] = json<Diagnosis>('diagnose', TORCH).findings;
    await page.locator('.finding').first().click();
    const span = await view(page);
    assert.ok(span.from > finding.from_ns! && span.to < finding.to_ns!);
    assert.ok(lengthOf(span) < (finding.to_ns! - finding.from_ns!) / 20);
    const box = await plotBox(page);
    await page.mouse.move(box.x + box.width / 2, box.y + 66);
    assert.match(await page.locator('.tooltip').innerText(), /^cudaStreamSynchronize\n.*Length/s);
  }));

test('the wheel, a drag and WASD zoom and pan', () =>
  withPage(path, async (page) => {
    const box = await plotBox(page);
    const underPointer = (span: Span) => span.from + lengthOf(span) / 4;
    await page.mouse.move(box.x + box.width / 4, box.y + 60);
    const after = async (action: () => Promise<void>) => {
      const before = await view(page);
      await action();
      const now = await view(page);
      return {
        zoom: lengthOf(now) / lengthOf(before),
        shift: (underPointer(now) - underPointer(before)) / lengthOf(now),
      };
    };
    // Until a scroll of the page is over, the wheel goes on with that.
    await page.waitForTimeout(300);
    const wheel = await after(async () => {
      const { from } = await view(page);
      await page.mouse.wheel(0, -800);
      await page.locator(`.tracks:not([data-from="${from}"])`).waitFor();
    });
    assert.ok(wheel.zoom < 0.5 && Math.abs(wheel.shift) < 0.01, JSON.stringify(wheel));
    assert.ok((await after(() => page.keyboard.press('w'))).zoom < 1);
    assert.ok((await after(() => page.keyboard.press('s'))).zoom > 1);
    assert.ok((await after(() => page.keyboard.press('d'))).shift > 0.05);
    assert.ok((await after(() => page.keyboard.press('a'))).shift < -0.05);
    const drag = await after(async () => {
      await page.mouse.down();
      await page.mouse.move(box.x + box.width / 2, box.y + 60);
      await page.mouse.up();
    });
    assert.ok(Math.abs(drag.shift + 0.25) < 0.01);
  }));

test('a selected span has the totals of stats --from --to', () =>
  withPage(path, async (page) => {
    const box = await plotBox(page);
    await page.mouse.move(box.x + 100, box.y + 10);
    await page.mouse.down();
    await page.mouse.move(box.x + 400, box.y + 10);
    await page.mouse.up();
    const { shown, expected } = await spanTotals(page, [TORCH]);
    assert.ok(shown.gpu[0] > 100);
    assert.deepEqual(shown, expected);
  }));

test('the keyboard finds a kernel, its launch and its neighbour', () =>
  withPage(path, async (page) => {
    const kernel = json<Stats>('stats', TORCH).kernels[0];
    const selected = () => page.locator('#selection .item-title').textContent();
    await pressInTimeline(page, '/');
    await page.keyboard.insertText(kernel.name);
    assert.equal(await page.locator('#found').innerText(), `${kernel.calls} matches`);
    await page.keyboard.press('Enter');
    assert.equal(await selected(), kernel.name);
    const details = await page.locator('#selection').innerText();
    await pressInTimeline(page, 'l');
    assert.match((await selected())!, /^cu(da)?LaunchKernel/);
    await pressInTimeline(page, 'l', 'ArrowRight');
    assert.notEqual(await page.locator('#selection').innerText(), details);
    await pressInTimeline(page, 'ArrowLeft');
    assert.equal(await page.locator('#selection').innerText(), details);
  }));

test('the critical path and the arrows can be turned off', () =>
  withPage(path, async (page) => {
    await page.locator('.finding').first().click();
    assert.ok((await pixels(page, '.tracks', '#d5500e')) > 2000);
    await page.getByLabel('Critical path', { exact: true }).uncheck();
    assert.equal(await pixels(page, '.tracks', '#d5500e'), 0);
    const blank = await pixels(page, '.tracks', '#ffffff');
    await page.getByLabel('Arrows').uncheck();
    assert.ok((await pixels(page, '.tracks', '#ffffff')) > blank + 500);
  }));

test('the kernel table sorts and filters', () =>
  withPage(path, async (page) => {
    const { kernels } = json<Stats>('stats', TORCH);
    const heading = page.locator('#kernels').getByRole('button', { name: 'average' });
    const averages = kernels.map((kernel) => kernel.avg_ns!).sort((a, b) => a - b);
    await heading.click();
    assert.deepEqual(await values(page, '[data-key=avg_ns]'), [...averages].reverse().slice(0, 12));
    await heading.click();
    assert.deepEqual(await values(page, '[data-key=avg_ns]'), averages.slice(0, 12));
    await page.getByLabel('Filter kernels').fill('GEMM');
    assert.equal(
      await page.locator('#kernels tbody .histogram').count(),
      kernels.filter(({ name }) => /gemm/i.test(name)).length,
    );
  }));

test('a section with no data names the flag that collects it', () =>
  withPage(path, async (page) => {
    const flags = {
      timeline: '--sample-counters',
      roofline: '--metrics roofline',
      source: '--source',
      memory: '--unified-memory',
    };
    for (const [id, flag] of Object.entries(flags))
      assert.ok((await page.locator(`#${id}`).innerText()).includes(flag), id);
  }));

test('the theme follows the system, and then the button', () =>
  withPage(
    path,
    async (page) => {
      assert.ok((await pixels(page, '.tracks', '#161c25')) > 10_000);
      await page.getByRole('button', { name: 'light and dark' }).click();
      assert.ok((await pixels(page, '.tracks', '#ffffff')) > 10_000);
      assert.ok((await pixels(page, '.minimap', HUES.sky)) > 100);
    },
    { colorScheme: 'dark' },
  ));
