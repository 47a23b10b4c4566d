import { addUpSteps, ColumnReader } from './columns';
import { StoredLane } from './types';

/** The first index from `low` on whose value is at least `value`. It is quickest if that is near `low`. */
export function firstAtLeast(sorted: Float64Array, value: number, low = 0): number {
  let high = low;
  for (let step = 1; high < sorted.length && sorted[high] < value; step *= 2) {
    low = high + 1;
    high += step;
  }
  for (high = Math.min(high, sorted.length); low < high;) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Items that do not overlap, in order. An item is one event, or several that were merged. 0 is "none". */
export class Lane {
  readonly length: number;
  readonly start: Float64Array;
  readonly end: Float64Array;
  /** The time that the items before each one took. It has one more entry than there are items. */
  readonly busyBefore: Float64Array;
  readonly correlation: Float64Array | null;
  readonly value: Float64Array | null;
  readonly address: Float64Array | null;
  /** How far above `address` the last of the merged events lies. */
  readonly reach: Float64Array | null;
  /** How many events each merged item has. Null if none is merged. */
  readonly merged: Float64Array | null;
  private readonly label: Float64Array | null;

  constructor(stored: StoredLane, reader: ColumnReader) {
    const [gap, length, label, correlation, value, address, merged, busy, reach] = stored.columns.map((planes) =>
      reader.read(planes),
    );
    const rows = (this.length = stored.rows);
    const start = (this.start = gap ?? new Float64Array(rows));
    const end = (this.end = length ?? new Float64Array(rows));
    const busyBefore = (this.busyBefore = new Float64Array(rows + 1));
    for (let i = 0, time = 0; i < rows; i++) {
      busyBefore[i + 1] = busyBefore[i] + (merged && merged[i] > 0 ? (busy?.[i] ?? 0) : end[i]);
      start[i] = time += start[i];
      end[i] = time += end[i];
    }
    this.label = label;
    this.correlation = addUpSteps(correlation);
    this.value = value;
    this.address = addUpSteps(address);
    this.merged = merged;
    this.reach = reach;
  }

  /** Of merged events, that of one among them. */
  labelAt(i: number): number {
    return this.label ? this.label[i] : 0;
  }

  eventsAt(i: number): number {
    return this.merged?.[i] || 1;
  }

  busyAt(i: number): number {
    return this.busyBefore[i + 1] - this.busyBefore[i];
  }

  /** The share of the item's length that its events fill. */
  densityAt(i: number): number {
    const length = this.end[i] - this.start[i];
    return this.merged?.[i] && length > 0 ? Math.min(this.busyAt(i) / length, 1) : 1;
  }

  /** The item that holds the time, or else the nearest within `slack` of it. -1 if there is none. */
  itemNear(time: number, slack: number): number {
    const next = firstAtLeast(this.end, time);
    const toNext = next < this.length ? Math.max(this.start[next] - time, 0) : Infinity;
    const toLast = next > 0 ? time - this.end[next - 1] : Infinity;
    return Math.min(toNext, toLast) > slack ? -1 : toNext <= toLast ? next : next - 1;
  }
}
