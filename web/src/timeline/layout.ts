import { Lane } from '../data/lane';
import { Process, Recording, Track } from '../data/recording';
import { TrackKind } from '../data/types';

export const RULER = 24;
const HEADING = 24;
const LANE = 20;
const PLOT = 28;
const PADDING = 4;
/** Lanes get thinner to keep a track within this, until the user expands it. */
const TALLEST: Partial<Record<TrackKind, number>> = { paging: 3 * LANE, overhead: 2 * LANE };
const USUAL_TALLEST = 9 * LANE;
/** Above the streams, for the arrows. */
const ARROW_ROOM = 16;

export interface Row {
  process: Process;
  /** Null for the process's heading. */
  track: Track | null;
  top: number;
  height: number;
  laneHeight: number;
}

export const gutterOf = (width: number): number => (width < 700 ? 110 : 210);
export const laneTop = (row: Row, lane: number): number => row.top + PADDING + lane * row.laneHeight;

/** Where each track lies, from the top of the first. */
export class Layout {
  rows: Row[] = [];
  height = 0;
  /** The processes that are folded away, and the tracks that are expanded. */
  private readonly toggled = new Set<Process | Track>();
  private rowsByTrack = new Map<Track | null, Row>();

  constructor(private readonly recording: Recording) {
    this.arrange();
  }

  isToggled(row: Row): boolean {
    return this.toggled.has(row.track ?? row.process);
  }

  canToggle(row: Row): boolean {
    return !row.track || row.track.unit !== '' || row.laneHeight < LANE || this.isToggled(row);
  }

  toggle(row: Row): void {
    if (!this.canToggle(row)) return;
    if (!this.toggled.delete(row.track ?? row.process)) this.toggled.add(row.track ?? row.process);
    this.arrange();
  }

  unfold(process: Process): void {
    if (this.toggled.delete(process)) this.arrange();
  }

  rowAt(y: number): Row | undefined {
    return this.rows.find((row) => y >= row.top && y < row.top + row.height);
  }

  rowOf(track: Track): Row | undefined {
    return this.rowsByTrack.get(track);
  }

  laneAt(row: Row, y: number): Lane | undefined {
    const lanes = row.track?.lanes ?? [];
    return lanes[Math.min(Math.max(Math.floor((y - laneTop(row, 0)) / row.laneHeight), 0), lanes.length - 1)];
  }

  private laneHeightOf(track: Track): number {
    if (track.unit !== '') return this.toggled.has(track) ? 4 * PLOT : PLOT;
    if (this.toggled.has(track)) return LANE;
    const tallest = TALLEST[track.kind] ?? USUAL_TALLEST;
    return Math.max(1, Math.min(LANE, Math.floor(tallest / track.lanes.length)));
  }

  private arrange(): void {
    this.rows = [];
    this.height = 0;
    const add = (process: Process, track: Track | null, height: number, laneHeight: number) => {
      this.rows.push({ process, track, top: this.height, height, laneHeight });
      this.height += height;
    };
    const { processes } = this.recording;
    // The order stays the same whichever rank was diagnosed in full.
    for (const process of [...processes].sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0))) {
      if (processes.length > 1) add(process, null, HEADING, 0);
      if (this.toggled.has(process)) continue;
      process.tracks.forEach((track, i) => {
        const laneHeight = this.laneHeightOf(track);
        add(process, track, Math.max(track.lanes.length * laneHeight, LANE) + 2 * PADDING, laneHeight);
        if (track.kind === 'calls' && process.tracks.at(i + 1)?.kind === 'stream') this.height += ARROW_ROOM;
      });
    }
    this.rowsByTrack = new Map(this.rows.map((row) => [row.track, row]));
  }
}
