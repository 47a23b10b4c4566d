import { printable, shortened } from '../format';
import { colourOf } from '../theme';
import { ColumnReader } from './columns';
import { Lane } from './lane';
import { About, StoredProcess, StoredTimeline, StoredTrack } from './types';

export interface Label {
  kind: string;
  name: string;
  /** Printable, for a canvas. */
  shortName: string;
  note: string;
  colour: string;
  /** For events that are too small to tell apart. */
  kindColour: string;
}

export interface Track extends Omit<StoredTrack, 'lanes' | 'path'> {
  process: Process;
  lanes: Lane[];
  /** When the critical path runs here. */
  path: Lane;
}

export interface Process extends Omit<StoredProcess, 'labels' | 'tracks'> {
  labels: Label[];
  tracks: Track[];
}

export interface Item {
  track: Track;
  lane: Lane;
  index: number;
}

export interface Span {
  from: number;
  to: number;
}

export const labelOf = ({ track, lane, index }: Item): Label => track.process.labels[lane.labelAt(index)];
export const spanOf = ({ lane, index }: Item): Span => ({ from: lane.start[index], to: lane.end[index] });
export const holdsEvents = (track: Track): boolean => track.unit === '' && track.kind !== 'path';

/** Null if they are empty. */
export function extentOf(tracks: Track[]): Span | null {
  const span = { from: Infinity, to: 0 };
  for (const lane of tracks.flatMap((track) => track.lanes)) {
    span.from = Math.min(span.from, lane.start[0]);
    span.to = Math.max(span.to, lane.end[lane.length - 1]);
  }
  return span.from <= span.to ? span : null;
}

/** The tracks of all processes, on one clock. The process that was diagnosed in full comes first. */
export class Recording {
  readonly processes: Process[];
  readonly tracks: Track[];
  readonly resolution: number;
  /** If events were merged to meet the budget, the times in which none was. Else null. */
  readonly windows: Span[] | null;

  constructor(stored: StoredTimeline, bytes: Uint8Array, about: About) {
    const shortNames = new Map(about.kernels.map((kernel) => [kernel.name, kernel.short_name]));
    const reader = new ColumnReader(bytes);
    this.processes = stored.processes.map((one) => {
      const labels = one.labels.map(([kind, name, note]) => ({
        kind,
        name,
        note,
        shortName: printable(shortened((kind === 'kernel' && shortNames.get(name)) || name, 120)),
        colour: colourOf(kind, name),
        kindColour: colourOf(kind),
      }));
      const process: Process = { ...one, labels, tracks: [] };
      process.tracks = one.tracks.map((track) => {
        const lanes = track.lanes.map((lane) => new Lane(lane, reader));
        return { ...track, process, lanes, path: new Lane(track.path, reader) };
      });
      return process;
    });
    this.tracks = this.processes.flatMap((process) => process.tracks);
    this.resolution = stored.resolution_ns;
    const isReduced = stored.resolution_ns > 0 && this.tracks.some((track) => track.lanes.some((lane) => lane.merged));
    this.windows = isReduced ? stored.windows.map(([from, to]) => ({ from, to })) : null;
  }

  sum(key: 'events' | 'merged' | 'untimed'): number {
    return this.processes.reduce((total, process) => total + process[key], 0);
  }
}
