// Hostile names, overlaps, paging, losses, and files or selections with something missing.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Stats } from '../src/data/types';
import { colourOf } from '../src/theme';
import { stored } from './stored';
import { BUILD, json, pixels, pressInTimeline, report, scratch, showAllRows, values, withPage } from './support';

const MARKUP = '</script><img src="x" onerror="alert(1)"><!--';
const NAMES = [
  MARKUP,
  '"quoted" \'twice\' `code` \\',
  'two\\nlines',
  '\\x1b[31mred',
  'bad\ufffd\ufffdbytes',
  '=SUM(A1)',
  '__proto__',
];

const input = join(scratch, '<b>odd.wst');
writeFileSync(input, execFileSync(join(BUILD, 'tests/bin/write_odd_recording')));
const path = report(input);

test('names stay text', () =>
  withPage(path, async (page) => {
    assert.equal(await page.locator('h1').textContent(), MARKUP);
    assert.ok((await page.title()).includes('<b>odd.wst'));
    for (const [i, name] of NAMES.entries()) {
      await page
        .locator('#kernels tr[aria-expanded]')
        .nth(i + 1)
        .click();
      assert.equal(await page.locator('.whole-name code').last().textContent(), name);
      await page.getByLabel('Search events').fill(name);
      assert.equal(await page.locator('#found').textContent(), '2 matches', name);
      await page.keyboard.press('Enter');
      assert.equal(await page.locator('#selection .item-title').textContent(), name);
    }
    await pressInTimeline(page, '0', 'm');
    await showAllRows(page, '#selection');
    assert.ok((await page.locator('#selection').textContent())!.includes(MARKUP));
    assert.equal(await page.locator('img').count(), 0);
    assert.ok(!readFileSync(path, 'latin1').includes('onerror="alert'));
  }));

test('kernels have marked estimates with --duty, and only then', async () => {
  const paced = join(scratch, 'duty.wst');
  writeFileSync(paced, execFileSync(join(BUILD, 'tests/bin/write_odd_recording'), ['duty']));
  const { kernels } = json<Stats>('stats', paced);
  assert.ok(kernels[0].estimated_total_ns! > kernels[0].total_ns!);
  await withPage(report(paced), async (page) => {
    for (const key of ['estimated_total_ns', 'estimated_calls'] as const) {
      const cells = `#kernels [data-key=${key}]`;
      assert.deepEqual(
        await values(page, cells),
        kernels.map((kernel) => kernel[key]),
      );
      for (const text of await page.locator(cells).allTextContents()) assert.match(text, /^~\d/);
    }
  });
  await withPage(path, async (page) => assert.equal(await page.locator('[data-key^=estimated]').count(), 0));
});

test('overlapping events get lanes of their own', () => {
  const { lanes } = stored(path).recording.tracks.find(({ name }) => name === 'Stream 9')!;
  assert.deepEqual(
    lanes.map((lane) => [...lane.start, ...lane.end]),
    [
      [10e6, 14e6],
      [11e6, 15e6],
      [12e6, 16e6],
    ],
  );
});

test('addresses are coloured by cause, and lead to their events', () =>
  withPage(path, async (page) => {
    for (const kind of ['gpu_fault', 'migration: page fault', 'migration: speculation', 'migration: user prefetch']) {
      assert.ok((await pixels(page, '.addresses', colourOf(kind))) > 500, kind);
    }
    const { width } = (await page.locator('.addresses').boundingBox())!;
    await page.locator('.addresses').click({ position: { x: width - 100, y: 60 } });
    assert.match(await page.locator('#selection').innerText(), /user prefetch.*1\.00 MiB.*0x7f0000300000/s);
  }));

test('time between capture windows does not pass for idle', () =>
  withPage(path, async (page) => {
    assert.deepEqual(stored(path).recording.processes[0].uncaptured, [
      [8e6, 10e6],
      [17e6, null],
    ]);
    assert.ok((await pixels(page, '.tracks', '#dce1e8')) > 25_000);
  }));

test('a loss is shown first', () =>
  withPage(path, async (page) => {
    assert.match(await page.locator('header + #warnings').innerText(), /incomplete.*dropped while recording: 3/s);
  }));

test('an empty selection says so', () =>
  withPage(report(input, '--from', '1h'), async (page) => {
    assert.match(await page.locator('#timeline').innerText(), /No event/);
    assert.doesNotMatch(await page.locator('main').innerText(), /NaN|undefined|Infinity/);
  }));

test('a file that is cut short says so', async () => {
  const cut = join(scratch, 'cut.html');
  writeFileSync(cut, readFileSync(path).subarray(0, -100));
  await withPage(cut, async (page) =>
    assert.match(await page.getByRole('alert').innerText(), /Copy the whole file again/),
  );
});
