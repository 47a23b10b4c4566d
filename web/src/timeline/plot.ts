import { Track } from '../data/recording';
import { bytes, fraction, rate } from '../format';
import { Frame } from '../surface';
import { HUES } from '../theme';
import { Band } from './pixel_row';
import { sweep } from './sweep';
import { Scale } from './viewport';

const FULL_LOAD = 100_000;

/** Over the items from `first` up to `end`: the most memory, or a counter's mean while it was sampled. */
export function plotValue(track: Track, first: number, end: number): number {
  const [{ value, busyBefore }] = track.lanes;
  if (!value) return 0;
  let result = 0;
  if (track.unit === 'bytes') {
    for (let i = first; i < end; i++) result = Math.max(result, value[i]);
    return result;
  }
  const isRate = track.unit === 'rate';
  for (let i = first; i < end; i++) result += isRate ? value[i] : value[i] * (busyBefore[i + 1] - busyBefore[i]);
  return (result / Math.max(busyBefore[end] - busyBefore[first], 1)) * (isRate ? 1e9 : 1 / FULL_LOAD);
}

export function plotText(track: Track, value: number): string {
  return track.unit === 'bytes' ? bytes(value) : track.unit === 'rate' ? rate(value) : fraction(value);
}

const tops = new Map<Track, number>();

/** The same at every zoom. */
export function plotTop(track: Track): number {
  if (track.unit === 'load') return 1;
  let top = tops.get(track);
  if (top === undefined) {
    top = 0;
    for (let i = 0; i < track.lanes[0].length; i++) top = Math.max(top, plotValue(track, i, i + 1));
    tops.set(track, top);
  }
  return top;
}

/** Time that has no value stays blank, and a value of 0 is a line. */
export function paintPlot({ pen }: Frame, track: Track, scale: Scale, band: Band): void {
  const [lane] = track.lanes;
  const top = plotTop(track) || 1;
  const steps: { left: number; right: number; height: number }[] = [];
  const add = (left: number, right: number, value: number) => {
    const height = Math.round(Math.min(value / top, 1) * (band.height - 1));
    const last = steps.at(-1);
    if (last?.height === height && last.right >= left) last.right = right;
    else steps.push({ left: Math.max(left, last?.right ?? left), right, height });
  };
  sweep(lane, scale, {
    item: (i) =>
      add(
        Math.round(scale.clampedX(lane.start[i])),
        Math.round(scale.clampedX(lane.end[i])),
        plotValue(track, i, i + 1),
      ),
    crowd: (x, first, end) => add(x, x + 1, plotValue(track, first, end)),
  });
  const floor = band.top + band.height;
  pen.fillStyle = track.unit === 'bytes' ? HUES.green : track.unit === 'rate' ? HUES.orange : HUES.blue;
  pen.globalAlpha = 0.3;
  for (const { left, right, height } of steps) if (height > 0) pen.fillRect(left, floor - height, right - left, height);
  pen.globalAlpha = 1;
  for (const { left, right, height } of steps) pen.fillRect(left, floor - height - 1, right - left, 1);
}
