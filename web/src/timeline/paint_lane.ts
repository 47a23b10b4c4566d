import { Lane } from '../data/lane';
import { Label } from '../data/recording';
import { count } from '../format';
import { fitText } from '../surface';
import { TEXT_ON_DATA } from '../theme';
import { Matches } from './search';
import { sweep } from './sweep';
import { Scale } from './viewport';

const FAINTEST = 0.5;
const SHADES = 4;
const UNMATCHED = 0.14;
const NARROWEST_TEXT = 30;
const LOWEST_TEXT = 12;

export interface Band {
  top: number;
  height: number;
}

/** Joins neighbouring columns of one colour, since each rectangle costs as much as hundreds of pixels. */
class Runs {
  private from = 0;
  private to = 0;
  private colour = '';
  private alpha = 0;

  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly band: Band,
  ) {}

  add(from: number, to: number, colour: string, alpha: number): void {
    if (from !== this.to || colour !== this.colour || alpha !== this.alpha) {
      this.flush();
      if (colour !== this.colour) this.pen.fillStyle = this.colour = colour;
      this.pen.globalAlpha = this.alpha = alpha;
      this.from = from;
    }
    this.to = to;
  }

  flush(): void {
    if (this.to > this.from) this.pen.fillRect(this.from, this.band.top, this.to - this.from, this.band.height);
    this.from = this.to;
  }
}

/** The fuller a pixel, the stronger its colour. Even an instant shows. */
const shadeOf = (filled: number): number => FAINTEST + ((1 - FAINTEST) * Math.round(filled * SHADES)) / SHADES;

export function paintLane(
  pen: CanvasRenderingContext2D,
  lane: Lane,
  labels: Label[],
  scale: Scale,
  band: Band,
  matches: Matches | null,
): void {
  const runs = new Runs(pen, band);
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
      runs.add(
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
      const middle = end - first > 1 ? lane.itemNear(scale.time(x + 0.5), Infinity) : first;
      const colour = labels[lane.labelAt(middle)].kindColour;
      runs.add(x, x + 1, colour, !matches ? shadeOf(filled) : isDim(first, end) ? UNMATCHED : 1);
    },
  });
  runs.flush();
  pen.globalAlpha = 1;
  pen.fillStyle = TEXT_ON_DATA;
  for (const [text, x, room] of texts) pen.fillText(fitText(pen, text, room), x, band.top + band.height / 2 + 0.5);
}

/** In one colour, whatever the items are. */
export function paintStrip(pen: CanvasRenderingContext2D, lane: Lane, scale: Scale, band: Band, colour: string): void {
  const runs = new Runs(pen, band);
  sweep(lane, scale, {
    item(i) {
      const [left, right] = [lane.start[i], lane.end[i]].map((time) => Math.round(scale.clampedX(time)));
      runs.add(left, right, colour, shadeOf(lane.densityAt(i)));
    },
    crowd: (x, _first, _end, filled) => runs.add(x, x + 1, colour, shadeOf(filled)),
  });
  runs.flush();
  pen.globalAlpha = 1;
}
