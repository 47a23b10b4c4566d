import { firstAtLeast, Lane } from '../data/lane';
import { Item } from '../data/recording';

/** A lane's correlation ids in rising order, with the item of each unless that is the lane's own order. */
interface Sorted {
  ids: Float64Array;
  items: Uint32Array | null;
}

const sortedLanes = new Map<Lane, Sorted>();

function sort(ids: Float64Array): Sorted {
  let rises = true;
  for (let i = 1; i < ids.length && rises; i++) rises = ids[i - 1] <= ids[i];
  if (rises) return { ids, items: null };
  // A plain array's sort takes little time over what is nearly in order.
  const order: number[] = [];
  for (let i = 0; i < ids.length; i++) if (ids[i] > 0) order.push(i);
  order.sort((a, b) => ids[a] - ids[b]);
  return { ids: new Float64Array(order.map((i) => ids[i])), items: new Uint32Array(order) };
}

/** For a call, the GPU work that it issued. For GPU work, the call. */
export function partnersOf({ track, lane, index }: Item): Item[] {
  const id = lane.correlation?.[index];
  if (!id) return [];
  const partners: Item[] = [];
  for (const other of track.process.tracks) {
    if (other.kind !== (track.kind === 'calls' ? 'stream' : 'calls')) continue;
    for (const there of other.lanes) {
      if (!there.correlation) continue;
      const sorted = sortedLanes.get(there) ?? sort(there.correlation);
      sortedLanes.set(there, sorted);
      for (let i = firstAtLeast(sorted.ids, id); sorted.ids[i] === id; i++) {
        partners.push({ track: other, lane: there, index: sorted.items ? sorted.items[i] : i });
      }
    }
  }
  return partners;
}
