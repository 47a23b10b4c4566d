import { firstAtLeast } from '../data/lane';
import { Item, spanOf } from '../data/recording';
import { Frame } from '../surface';
import { partnersOf } from './launches';
import { laneTop, Row } from './layout';
import { Band } from './pixel_row';
import { Scene } from './scene';
import { Scale } from './viewport';

/** More would hide what they point at. */
const MOST_ARROWS = 120;

export function bandOf(scene: Scene, { track, lane }: Item): Band | null {
  const row = scene.layout.rowOf(track);
  return row ? { top: laneTop(row, track.lanes.indexOf(lane)), height: row.laneHeight } : null;
}

function paintArrow(pen: CanvasRenderingContext2D, scene: Scene, scale: Scale, call: Item, work: Item): void {
  const [above, below] = [bandOf(scene, call), bandOf(scene, work)];
  if (!above || !below) return;
  const near = (x: number) => Math.min(Math.max(x, scale.left - 4000), scale.right + 4000);
  const [x0, y0] = [near(scale.x(spanOf(call).from)), above.top + above.height - 1];
  const [x1, y1] = [near(scale.x(spanOf(work).from)), below.top];
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.bezierCurveTo(x0, (y0 + y1) / 2, x1, (y0 + y1) / 2 - 4, x1, y1 - 4);
  pen.stroke();
  pen.beginPath();
  pen.moveTo(x1, y1 + 1);
  pen.lineTo(x1 - 3, y1 - 4);
  pen.lineTo(x1 + 3, y1 - 4);
  pen.fill();
}

/** Empty if there is too much of it. */
function workInView(rows: Row[], scale: Scale): Item[] {
  const work: Item[] = [];
  for (const { track } of rows) {
    if (track?.kind !== 'stream') continue;
    for (const lane of track.lanes) {
      const [first, end] = [scale.span.from, scale.span.to].map((time) => firstAtLeast(lane.start, time));
      if (work.length + end - first > MOST_ARROWS) return [];
      for (let index = first; index < end; index++) work.push({ track, lane, index });
    }
  }
  return work;
}

export function paintArrows({ pen, inks }: Frame, scene: Scene, scale: Scale, rows: Row[]): void {
  const paintFrom = (item: Item, isShown: (partner: Item) => boolean) => {
    for (const partner of partnersOf(item).filter(isShown).slice(0, MOST_ARROWS)) {
      if (item.track.kind === 'calls') paintArrow(pen, scene, scale, item, partner);
      else paintArrow(pen, scene, scale, partner, item);
    }
  };
  pen.strokeStyle = pen.fillStyle = inks.muted;
  pen.globalAlpha = 0.45;
  for (const work of scene.showsArrows ? workInView(rows, scale) : []) {
    paintFrom(work, (call) => spanOf(call).to >= scale.span.from);
  }
  pen.strokeStyle = pen.fillStyle = inks.text;
  pen.globalAlpha = 1;
  for (const item of [scene.hovered, scene.selected]) if (item) paintFrom(item, () => true);
}
