import { firstAtLeast } from '../data/lane';
import { holdsEvents, Label, Recording, Span, Track } from '../data/recording';
import { TrackKind } from '../data/types';

export interface Total {
  group: string;
  name: string;
  /** Null for merged events. */
  label: Label | null;
  /** Of the events that start in the span, as `stats --from --to` counts them. */
  count: number;
  ns: number;
  /** The part of all events that lies inside the span. */
  inside: number;
}

const GROUPS: Partial<Record<TrackKind, string>> = {
  stream: 'GPU',
  calls: 'API call',
  ranges: 'range',
  paging: 'paging',
  overhead: 'overhead',
};

export function totalsOf(recording: Recording, { from, to }: Span): Total[] {
  const totals = new Map<string, Total>();
  for (const track of recording.tracks.filter(holdsEvents)) {
    const group = GROUPS[track.kind] ?? track.kind;
    const totalOf = (label: Label | null): Total => {
      const key = label ? `${group}:${label.name}` : group;
      const total = totals.get(key) ?? {
        group,
        label,
        name: label?.shortName ?? '(merged events)',
        count: 0,
        ns: 0,
        inside: 0,
      };
      totals.set(key, total);
      return total;
    };
    const byLabel: (Total | undefined)[] = [];
    for (const lane of track.lanes) {
      for (let i = firstAtLeast(lane.end, from); i < lane.length && lane.start[i] < to; i++) {
        const starts = lane.start[i] >= from;
        if (!starts && lane.end[i] === from) continue;
        const [label, events] = [lane.labelAt(i), lane.eventsAt(i)];
        const total = events > 1 ? totalOf(null) : (byLabel[label] ??= totalOf(track.process.labels[label]));
        total.inside += (Math.min(lane.end[i], to) - Math.max(lane.start[i], from)) * lane.densityAt(i);
        if (!starts) continue;
        total.count += events;
        total.ns += lane.busyAt(i);
      }
    }
  }
  return [...totals.values()];
}

/** How long any of the tracks has work within the span. Null if merged events leave that unknown. */
export function busyTime(tracks: Track[], { from, to }: Span): number | null {
  const parts = tracks
    .flatMap((track) => track.lanes)
    .map((lane) => ({ lane, first: firstAtLeast(lane.end, from), end: firstAtLeast(lane.start, to) }));
  const length = parts.reduce((sum, { first, end }) => sum + end - first, 0);
  const [starts, ends] = [new Float64Array(length), new Float64Array(length)];
  let n = 0;
  for (const { lane, first, end } of parts) {
    for (let i = first; i < end; i++, n++) {
      if (lane.eventsAt(i) > 1) return null;
      starts[n] = Math.max(lane.start[i], from);
      ends[n] = Math.min(lane.end[i], to);
    }
  }
  starts.sort();
  ends.sort();
  let busy = 0;
  for (let i = 0; i < length; i++) busy += ends[i] - Math.max(starts[i], i > 0 ? ends[i - 1] : from);
  return busy;
}
