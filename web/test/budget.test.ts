// A run that is too long for its budget.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { firstAtLeast } from '../src/data/lane';
import { Recording, Span } from '../src/data/recording';
import { Stats } from '../src/data/types';
import { stored } from './stored';
import { BUILD, json, pressInTimeline, report, scratch, spanTotals, values, WARPSIGHT, withPage } from './support';

const input = join(scratch, "a long run's files");
execFileSync(join(BUILD, 'bench/synthesize_recording'), [input, '200000', 'threads=2', 'step=100']);
const path = report(input, '--budget', '1');

function eventsIn(recording: Recording, { from, to }: Span): string {
  const lanes = recording.tracks.flatMap((track) => (track.kind === 'path' ? [] : track.lanes));
  const slices = lanes.map((lane) =>
    [lane.start, lane.end].map((times) => times.subarray(firstAtLeast(lane.start, from), firstAtLeast(lane.start, to))),
  );
  return slices.join('\n');
}

test('it fits, and keeps every event around the findings', () => {
  const { size } = statSync(path);
  assert.ok(size > 600_000 && size <= 1_000_000, String(size));
  const { recording, results } = stored(path);
  const whole = stored(report(input)).recording;
  assert.equal(whole.windows, null);
  assert.ok(results.about.findings.length > 0);
  for (const { example } of results.about.findings) {
    assert.ok(recording.windows!.some(({ from, to }) => from < example![0] && example![1] < to));
  }
  for (const window of recording.windows!) assert.ok(eventsIn(recording, window) === eventsIn(whole, window));
});

test('each sort of event colours its share of the overview', () => {
  const { recording } = stored(path);
  let copying = 0;
  for (const { lanes, process } of recording.tracks.filter(({ kind }) => kind === 'calls')) {
    for (let i = 0; i < lanes[0].length; i++)
      if (process.labels[lanes[0].labelAt(i)].name === 'cudaMemcpy') copying += lanes[0].busyAt(i);
  }
  const { api_calls } = json<{ api_calls: { name: string; total_ns: number }[] }>('stats', input);
  const ratio = copying / api_calls.find(({ name }) => name === 'cudaMemcpy')!.total_ns;
  assert.ok(ratio > 0.9 && ratio < 1.1, String(ratio));
});

test('the totals and the overview cover every event', () =>
  withPage(path, async (page) => {
    assert.deepEqual(await values(page, '[data-total=kernels]'), [200_000]);
    assert.deepEqual(await values(page, '[data-total=gpu_busy_ns]'), [json<Stats>('stats', input).totals.gpu_busy_ns]);
    await pressInTimeline(page, '0', 'm');
    const { shown, expected } = await spanTotals(page, [input]);
    assert.deepEqual(shown, expected);
  }));

test('it says so, with a command that gives the time in view in full', () =>
  withPage(path, async (page) => {
    assert.match(await page.locator('#budget').innerText(), /To fit 1 MB.*All totals on this page cover every event/);
    await pressInTimeline(page, '0', ...Array<string>(8).fill('w'), ...Array<string>(8).fill('d'));
    const command = (await page.locator('#budget code').innerText()).replace('warpsight', '"$0"');
    const part = join(scratch, 'part.html');
    execFileSync('sh', ['-c', `${command} --budget 1 -o "$1"`, WARPSIGHT, part], { stdio: 'pipe' });
    const { recording } = stored(part);
    assert.equal(recording.windows, null);
    assert.ok(recording.sum('events') > 0);
  }));
