import { firstAtLeast, Lane } from '../data/lane';
import { holdsEvents, Item, Label, Track } from '../data/recording';

/** The events whose label passes a test. Of merged events, only one is known. */
export class Matches {
  /** Without those that were merged. */
  total = 0;
  /** For each lane that has any, the indices of its matches. */
  private readonly lanes = new Map<Lane, { track: Track; indices: Float64Array }>();

  constructor(tracks: Track[], test: (label: Label) => boolean) {
    const verdicts = new Map<Label[], boolean[]>();
    for (const track of tracks.filter(holdsEvents)) {
      const { labels } = track.process;
      const passes = verdicts.get(labels) ?? labels.map(test);
      verdicts.set(labels, passes);
      for (const lane of track.lanes) {
        const indices = new Float64Array(lane.length);
        let found = 0;
        for (let i = 0; i < lane.length; i++) {
          if (!passes[lane.labelAt(i)]) continue;
          indices[found++] = i;
          if (lane.eventsAt(i) === 1) this.total++;
        }
        if (found > 0) this.lanes.set(lane, { track, indices: indices.slice(0, found) });
      }
    }
  }

  any(lane: Lane, first: number, end: number): boolean {
    const indices = this.lanes.get(lane)?.indices;
    return indices !== undefined && indices[firstAtLeast(indices, first)] < end;
  }

  /** The first that starts after the time, or the last before it. At the end it goes round. */
  next(time: number, direction: 1 | -1): Item | null {
    return this.nearest(time, direction) ?? this.nearest(-direction * Infinity, direction);
  }

  private nearest(time: number, direction: 1 | -1): Item | null {
    let best: Item | null = null;
    for (const [lane, { track, indices }] of this.lanes) {
      const after = firstAtLeast(indices, firstAtLeast(lane.start, direction > 0 ? time + 0.5 : time));
      const place = direction > 0 ? after : after - 1;
      if (place < 0 || place >= indices.length) continue;
      const index = indices[place];
      if (!best || direction * (lane.start[index] - best.lane.start[best.index]) < 0) best = { track, lane, index };
    }
    return best;
  }
}
