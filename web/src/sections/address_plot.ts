import { firstAtLeast } from '../data/lane';
import { extentOf, Item, labelOf, Span, Track } from '../data/recording';
import { checkbox, choice, html, legend, note } from '../dom';
import { address, bytes } from '../format';
import { Frame, Surface } from '../surface';
import { colourOf } from '../theme';
import { detailsOf } from '../timeline/details';
import { RULER } from '../timeline/layout';
import { paintGrid, paintRuler } from '../timeline/ruler';
import { Timeline } from '../timeline/timeline';
import { Scale, widened } from '../timeline/viewport';
import { hideTooltip, showTooltip } from '../tooltip';
import { AddressAxis } from './address_axis';

const GUTTER = 128;
const PAGE_BYTES = 4096;
const SMALLEST_MARK = 3;
const MOST_AT_LOADING = 20_000;

interface Mark {
  item: Item;
  box: [x: number, y: number, width: number, height: number];
}

const isFault = (kind: string): boolean => kind.endsWith('_fault');
const nameOf = (kind: string): string =>
  isFault(kind) ? `${kind.slice(0, 3).toUpperCase()} fault` : kind.replace('_', ' ');

function addressesOf(item: Item): [low: number, high: number] {
  const { lane, index } = item;
  const low = lane.address?.[index] ?? 0;
  const hasSize = lane.eventsAt(index) === 1 && !isFault(labelOf(item).kind);
  return [low, low + (lane.reach?.[index] ?? 0) + ((hasSize && lane.value?.[index]) || PAGE_BYTES)];
}

function* itemsOf(tracks: Track[], { from, to }: Span): Generator<Item> {
  for (const track of tracks) {
    for (const lane of track.lanes) {
      for (
        let index = firstAtLeast(lane.end, from);
        lane.address && index < lane.length && lane.start[index] <= to;
        index++
      ) {
        if (lane.address[index] > 0) yield { track, lane, index };
      }
    }
  }
}

/** One process's faults and migrations: their addresses over time, coloured by cause. */
class AddressPlot {
  readonly surface = new Surface('addresses', (frame) => this.paint(frame));
  follows = false;
  private tracks: Track[] = [];
  private whole: Span = { from: 0, to: 1 };
  private axis: AddressAxis | null = null;
  private marks: Mark[] = [];

  constructor(private readonly timeline: Timeline) {
    const { canvas } = this.surface;
    canvas.setAttribute('role', 'img');
    canvas.setAttribute('aria-label', 'Addresses of faults and migrations over time');
    timeline.scene.viewport.onChange(() => this.follows && this.surface.invalidate());
    canvas.addEventListener('pointerleave', hideTooltip);
    canvas.addEventListener('pointermove', (event) => {
      const item = this.itemAt(event);
      canvas.style.cursor = item ? 'pointer' : '';
      if (item) showTooltip(event, ...detailsOf(item, false));
      else hideTooltip();
    });
    canvas.addEventListener('click', (event) => {
      const item = this.itemAt(event);
      if (!item) return;
      hideTooltip();
      timeline.reveal(item);
      timeline.bringOnScreen();
    });
  }

  show(tracks: Track[]): void {
    // Faults are small, so they are painted last.
    this.tracks = [...tracks].reverse();
    this.whole = widened(extentOf(tracks) ?? this.whole, 0.02);
    const ranges = Array.from(itemsOf(tracks, this.whole), addressesOf);
    const [lows, highs] = [0, 1].map((side) => Float64Array.from(ranges, (range) => range[side]));
    this.axis = new AddressAxis(lows, highs);
    this.surface.invalidate();
  }

  private itemAt(event: MouseEvent): Item | undefined {
    const { x, y } = this.surface.pointOf(event);
    const holds = ({ box: [left, top, width, height] }: Mark) =>
      x >= left - 2 && x <= left + width + 2 && y >= top - 2 && y <= top + height + 2;
    return this.marks.filter(holds).at(-1)?.item;
  }

  private paint(frame: Frame): void {
    const { pen, inks, width, height } = frame;
    if (!this.axis) return;
    const scale = new Scale(this.follows ? this.timeline.scene.viewport.span : this.whole, GUTTER, width);
    const y = this.axis.scale(RULER + 8, height - 8);
    let labelled = Infinity;
    for (const { low, high } of this.axis.stretches) {
      pen.fillStyle = inks.shade;
      pen.fillRect(GUTTER, y(high), width, y(low) - y(high));
      if (y(low) > labelled - 13) continue;
      pen.fillStyle = inks.muted;
      pen.fillText(address(low), 10, (labelled = y(low)) - 4);
      if (y(low) - y(high) > 28) pen.fillText(`+ ${bytes(high - low)}`, 10, y(high) + 6);
    }
    paintGrid(frame, scale, RULER, height);
    paintRuler(frame, scale, 0, RULER);
    pen.rect(GUTTER, RULER, width, height);
    pen.clip();

    // Of the marks that cover the same pixels in the same colour, one is enough.
    const painted = new Set<string>();
    this.marks = [];
    for (const item of itemsOf(this.tracks, scale.span)) {
      const [left, right] = [item.lane.start, item.lane.end].map((times) =>
        Math.round(scale.clampedX(times[item.index])),
      );
      const [bottom, top] = addressesOf(item).map((at) => Math.round(y(at)));
      const colour = labelOf(item).kindColour;
      const key = `${left} ${right} ${top} ${bottom}${colour}`;
      if (painted.has(key)) continue;
      painted.add(key);
      this.marks.push({
        item,
        box: [left - 1, top - 1, Math.max(right - left + 1, SMALLEST_MARK), Math.max(bottom - top + 1, SMALLEST_MARK)],
      });
    }
    // Small marks go on top of large ones.
    this.marks.sort((a, b) => b.box[2] * b.box[3] - a.box[2] * a.box[3]);
    for (const { item, box } of this.marks) {
      pen.fillStyle = labelOf(item).kindColour;
      pen.globalAlpha = item.lane.eventsAt(item.index) > 1 ? 0.35 : 1;
      pen.fillRect(...box);
    }
  }
}

/** Null if no fault or migration has an address. */
export function addressPlot(timeline: Timeline): HTMLElement | null {
  const { recording } = timeline.scene;
  const processes = recording.processes
    .map((process) => ({
      process,
      tracks: process.tracks.filter((track) => track.kind === 'paging' && track.lanes.some((lane) => lane.address)),
    }))
    .filter(({ tracks }) => tracks.length > 0);
  if (processes.length === 0) return null;
  const plot = new AddressPlot(timeline);
  // Many marks take a while, which the first picture does not wait for.
  const watcher = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    plot.show(processes[0].tracks);
  });
  const items = processes[0].tracks.flatMap((track) => track.lanes).reduce((sum, lane) => sum + lane.length, 0);
  if (items > MOST_AT_LOADING) watcher.observe(plot.surface.canvas);
  else plot.show(processes[0].tracks);
  const kinds = new Set(processes.flatMap(({ process }) => process.labels.map((label) => label.kind)));
  const causes = [...kinds]
    .filter((kind) => isFault(kind) || kind.startsWith('migration') || kind === 'page_event')
    .sort();
  return html(
    'div',
    { class: 'block' },
    html(
      'div',
      { class: 'section-head' },
      html('h3', {}, 'Unified-memory addresses over time'),
      legend(causes.map((kind) => [colourOf(kind), nameOf(kind)])),
      processes.length > 1 &&
        choice(
          'Process',
          processes.map(({ process }) => process.name),
          (i) => plot.show(processes[i].tracks),
        ),
      checkbox("Follow the timeline's zoom", false, (checked) => {
        plot.follows = checked;
        plot.surface.invalidate();
      }),
    ),
    html('div', { class: 'frame' }, plot.surface.canvas),
    recording.windows && note('A pale box spans the addresses of merged events.'),
  );
}
