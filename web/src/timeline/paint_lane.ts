import { firstAtLeast, Lane } from '../data/lane';
import { Label } from '../data/recording';
import { count } from '../format';
import { fitText } from '../surface';
import { TEXT_ON_DATA } from '../theme';
import { Band, pixelRow } from './pixel_row';
import { Matches } from './search';
import { sweep } from './sweep';
import { Scale } from './viewport';

const FAINTEST = 0.5;
const UNMATCHED = 0.14;
const NARROWEST_TEXT = 30;
const LOWEST_TEXT = 12;

/** The fuller a pixel, the stronger its colour. Even an instant shows. */
const shadeOf = (filled: number): number => FAINTEST + (1 - FAINTEST) * filled;

export function paintLane(
  pen: CanvasRenderingContext2D,
  lane: Lane,
  labels: Label[],
  scale: Scale,
  band: Band,
  matches: Matches | null,
): void {
  const row = pixelRow(scale.right);
  const texts: [text: string, x: number, room: number][] = [];
  const isDim = (first: number, end: number) => matches !== null && !matches.any(lane, first, end);
  sweep(lane, scale, {
    item(i) {
      const label = labels[lane.labelAt(i)];
      const events = lane.eventsAt(i);
      const left = Math.round(scale.clampedX(lane.start[i]));
      const right = Math.round(scale.clampedX(lane.end[i]));
      const dim = isDim(i, i + 1);
      // A hairline parts events that touch.
      const gap = events === 1 && right - left > 4 ? 1 : 0;
      row.fill(
        left,
        right - gap,
        events > 1 ? label.kindColour : label.colour,
        dim ? UNMATCHED : shadeOf(lane.densityAt(i)),
      );
      if (right - left < NARROWEST_TEXT || band.height < LOWEST_TEXT || dim) return;
      const x = Math.max(left, scale.left) + 4;
      texts.push([events > 1 ? `${count(events)} merged` : label.shortName, x, right - x - 3]);
    },
    crowd(x, first, end, filled) {
      // The one at the pixel's middle, so that each sort gets its share of the pixels.
      const middle = Math.min(firstAtLeast(lane.end, scale.time(x + 0.5), first), end - 1);
      const colour = labels[lane.labelAt(middle)].kindColour;
      row.fill(x, x + 1, colour, !matches ? shadeOf(filled) : isDim(first, end) ? UNMATCHED : 1);
    },
  });
  row.paint(pen, band);
  pen.fillStyle = TEXT_ON_DATA;
  for (const [text, x, room] of texts) pen.fillText(fitText(pen, text, room), x, band.top + band.height / 2 + 0.5);
}

/** In one colour, whatever the items are. */
export function paintStrip(pen: CanvasRenderingContext2D, lane: Lane, scale: Scale, band: Band, colour: string): void {
  const row = pixelRow(scale.right);
  sweep(lane, scale, {
    item(i) {
      const left = Math.round(scale.clampedX(lane.start[i]));
      const right = Math.round(scale.clampedX(lane.end[i]));
      row.fill(left, right, colour, shadeOf(lane.densityAt(i)));
    },
    crowd: (x, _first, _end, filled) => row.fill(x, x + 1, colour, shadeOf(filled)),
  });
  row.paint(pen, band);
}
