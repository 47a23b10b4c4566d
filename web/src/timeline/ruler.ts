import { instant } from '../format';
import { Frame } from '../surface';
import { Scale } from './viewport';

const NARROWEST_TICK = 110;

/** Round times that are far enough apart for their labels. */
export function ticksOf(scale: Scale): { x: number; text: string }[] {
  const least = Math.max(NARROWEST_TICK * scale.nsPerPixel, 1);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
  const ticks = [];
  for (let n = Math.max(Math.ceil(scale.span.from / step), 0); n * step <= scale.span.to; n++) {
    ticks.push({ x: Math.round(scale.x(n * step)), text: instant(n * step, step, scale.span.to) });
  }
  return ticks;
}

export function paintGrid({ pen, inks }: Frame, scale: Scale, top: number, bottom: number): void {
  pen.fillStyle = inks.line;
  pen.globalAlpha = 0.5;
  for (const { x } of ticksOf(scale)) pen.fillRect(x, top, 1, bottom - top);
  pen.globalAlpha = 1;
}

export function paintRuler({ pen, inks, width }: Frame, scale: Scale, top: number, height: number): void {
  pen.fillStyle = inks.line;
  pen.fillRect(0, top + height - 1, width, 1);
  const ticks = ticksOf(scale);
  for (const { x } of ticks) pen.fillRect(x, top + 5, 1, height - 5);
  pen.fillStyle = inks.muted;
  for (const { x, text } of ticks) pen.fillText(text, x + 5, top + height / 2);
}
