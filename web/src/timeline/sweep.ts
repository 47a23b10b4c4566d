import { firstAtLeast, Lane } from '../data/lane';
import { Scale } from './viewport';

const NARROWEST_ITEM = 2;

export interface Sweeper {
  /** An item that is wide enough to draw by itself. */
  item(index: number): void;
  /** A column of pixels that the items from `first` up to `end` touch, and the share of it that they fill. */
  crowd(x: number, first: number, end: number, filled: number): void;
}

/** Visits what is in view of a lane, in a time that grows with the pixels and not with the items. */
export function sweep(lane: Lane, scale: Scale, visit: Sweeper): void {
  const { start, end, busyBefore } = lane;
  const wide = NARROWEST_ITEM * scale.nsPerPixel;
  let x = scale.left;
  for (let i = firstAtLeast(end, scale.span.from); i < lane.length && start[i] <= scale.span.to;) {
    if (end[i] - start[i] >= wide) {
      visit.item(i++);
      continue;
    }
    x = Math.max(x, Math.floor(scale.x(start[i])));
    const from = scale.time(x);
    const to = from + scale.nsPerPixel;
    const next = firstAtLeast(start, to, i + 1);
    const last = next - 1;
    const outside =
      Math.max(from - start[i], 0) * lane.densityAt(i) + Math.max(end[last] - to, 0) * lane.densityAt(last);
    const filled = (busyBefore[next] - busyBefore[i] - outside) / scale.nsPerPixel;
    visit.crowd(x++, i, next, Math.min(Math.max(filled, 0), 1));
    i = end[last] > to ? last : next;
  }
}
