import { Item, Span, spanOf } from '../data/recording';
import { counted, duration, printable } from '../format';
import { fitText, Frame } from '../surface';
import { TEXT_ON_DATA } from '../theme';
import { gutterOf, laneTop, Row, RULER } from './layout';
import { bandOf, paintArrows } from './paint_arrows';
import { paintLane, paintStrip } from './paint_lane';
import { paintPlot, plotText, plotTop } from './plot';
import { paintGrid, paintRuler } from './ruler';
import { Scene } from './scene';
import { Scale } from './viewport';

export const scaleOf = (scene: Scene, width: number): Scale => new Scale(scene.viewport.span, gutterOf(width), width);

function clip(pen: CanvasRenderingContext2D, x: number, y: number, width: number, height: number): void {
  pen.beginPath();
  pen.rect(x, y, width, height);
  pen.clip();
}

function paintTitle({ pen, inks, width }: Frame, scene: Scene, row: Row): void {
  const { track, process } = row;
  const gutter = gutterOf(width);
  pen.fillStyle = inks.line;
  pen.fillRect(0, row.top + row.height - 1, width, 1);
  if (!track) {
    pen.fillStyle = inks.shade;
    pen.fillRect(0, row.top, width, row.height - 1);
    pen.fillStyle = inks.text;
    const title = `${process.name}${process.host ? ` on ${process.host}` : ''}, ${counted(process.events, 'event')}`;
    pen.fillText(`${scene.layout.isToggled(row) ? '▸' : '▾'}  ${printable(title)}`, 10, row.top + row.height / 2);
    return;
  }
  const y = row.top + 13;
  const name = fitText(pen, track.name, gutter - 16);
  pen.fillStyle = inks.text;
  pen.fillText(name, 10, track.unit ? y - 2 : y);
  pen.fillStyle = inks.muted;
  if (track.unit) {
    pen.fillText(
      fitText(pen, `${track.note}, 0 to ${plotText(track, plotTop(track)).replace('.0%', '%')}`, gutter - 16),
      10,
      y + 12,
    );
    return;
  }
  const left = 16 + pen.measureText(name).width;
  pen.fillText(fitText(pen, printable(track.note), gutter - left - 4), left, y);
  if (scene.layout.canToggle(row)) {
    pen.fillText(`${scene.layout.isToggled(row) ? '▾' : '▸'} ${counted(track.lanes.length, 'lane')}`, 10, y + 15);
  }
}

function paintTrack(frame: Frame, scene: Scene, scale: Scale, row: Row): void {
  const { track, laneHeight } = row;
  if (!track) return;
  if (track.unit) return paintPlot(frame, track, scale, { top: laneTop(row, 0), height: laneHeight });
  track.lanes.forEach((lane, i) => {
    const band = { top: laneTop(row, i), height: laneHeight > 3 ? laneHeight - 1 : laneHeight };
    if (band.top + laneHeight < scene.scrollTop || band.top > scene.scrollTop + frame.height) return;
    paintLane(frame.pen, lane, track.process.labels, scale, band, scene.matches);
  });
  if (scene.showsPath)
    paintStrip(frame.pen, track.path, scale, { top: row.top + row.height - 5, height: 3 }, frame.inks.path);
}

function paintOutline({ pen, inks }: Frame, scene: Scene, scale: Scale, item: Item | null, lineWidth: number): void {
  const band = item && !item.track.unit && bandOf(scene, item);
  if (!band) return;
  const { from, to } = spanOf(item);
  pen.strokeStyle = inks.text;
  pen.lineWidth = lineWidth;
  pen.strokeRect(
    scale.clampedX(from),
    band.top - 0.5,
    Math.max(scale.clampedX(to) - scale.clampedX(from), 1),
    band.height,
  );
  pen.lineWidth = 1;
}

/** Under the tracks, whose colours have a meaning. */
function tintSpan({ pen, height }: Frame, scale: Scale, span: Span, colour: string): void {
  const left = Math.max(scale.clampedX(span.from), scale.left);
  pen.fillStyle = colour;
  pen.globalAlpha = 0.16;
  pen.fillRect(left, RULER, Math.max(scale.clampedX(span.to) - left, 0), height);
  pen.globalAlpha = 1;
}

/** Its edges, and a caption in the ruler. */
function markSpan(
  { pen, height }: Frame,
  scale: Scale,
  span: Span,
  colour: string,
  caption: string,
  ink: string,
): void {
  if (span.to < scale.span.from || span.from > scale.span.to) return;
  const [left, right] = [span.from, span.to].map((time) => Math.round(scale.clampedX(time)));
  pen.fillStyle = colour;
  for (const x of [left - 1, right]) pen.fillRect(x, RULER - 4, 1, height);
  const width = pen.measureText(caption).width + 14;
  const x = Math.max(scale.left, Math.min((left + right - width) / 2, scale.right - width));
  pen.fillRect(left, RULER - 4, right - left, 3);
  pen.fillRect(x, 2, width, RULER - 4);
  pen.fillStyle = ink;
  pen.fillText(caption, x + 7, RULER / 2);
}

/** Shades the time in which short events were merged. */
export function paintMergedTime({ pen, inks }: Frame, scene: Scene, scale: Scale, top: number, height: number): void {
  const { windows } = scene.recording;
  if (!windows) return;
  const edges = [-Infinity, ...windows.flatMap(({ from, to }) => [from, to]), Infinity];
  pen.fillStyle = inks.muted;
  pen.globalAlpha = 0.14;
  for (let i = 0; i < edges.length; i += 2) {
    const left = Math.max(scale.clampedX(edges[i]), scale.left);
    pen.fillRect(left, top, Math.max(scale.clampedX(edges[i + 1]) - left, 0), height);
  }
  pen.globalAlpha = 1;
}

/** Tells the time outside the capture windows from idle time. Work that was issued inside one may run on there. */
function paintUncaptured({ pen, inks, height }: Frame, scene: Scene, scale: Scale, rows: Row[]): void {
  for (const process of new Set(rows.map((row) => row.process))) {
    const own = rows.filter((row) => row.process === process && row.track);
    if (own.length === 0) continue;
    const [{ top }, last] = [own[0], own[own.length - 1]];
    const bottom = Math.min(last.top + last.height, scene.scrollTop + height - RULER);
    for (const [from, to] of process.uncaptured) {
      if (from > scale.span.to || (to ?? Infinity) < scale.span.from) continue;
      const left = scale.clampedX(from);
      const width = scale.clampedX(to ?? Infinity) - left;
      pen.fillStyle = inks.line;
      pen.fillRect(left, top, width, bottom - top);
      pen.fillStyle = inks.muted;
      pen.fillText(fitText(pen, 'not captured', width - 12), left + 8, bottom - 14);
    }
  }
}

export function paintTimeline(frame: Frame, scene: Scene): void {
  const { pen, width, height, inks } = frame;
  const scale = scaleOf(scene, width);
  const rows = scene.layout.rows.filter(
    (row) => row.top + row.height > scene.scrollTop && row.top < scene.scrollTop + height,
  );
  paintMergedTime(frame, scene, scale, 0, height);
  const { evidence, selectedSpan: span } = scene;
  if (evidence) tintSpan(frame, scale, evidence.example, inks.mark);
  if (span) tintSpan(frame, scale, span, inks.accent);
  paintGrid(frame, scale, RULER, height);
  paintRuler(frame, scale, 0, RULER);
  pen.fillText(`${duration(scene.viewport.length)} in view`, 10, RULER / 2);
  pen.fillStyle = inks.line;
  pen.fillRect(scale.left - 1, 0, 1, height);

  pen.save();
  clip(pen, 0, RULER, width, height);
  pen.translate(0, RULER - scene.scrollTop);
  for (const row of rows) paintTitle(frame, scene, row);
  clip(pen, scale.left, scene.scrollTop, width, height);
  paintUncaptured(frame, scene, scale, rows);
  for (const row of rows) paintTrack(frame, scene, scale, row);
  paintArrows(frame, scene, scale, rows);
  paintOutline(frame, scene, scale, scene.hovered, 1);
  paintOutline(frame, scene, scale, scene.selected, 2);
  pen.restore();

  clip(pen, scale.left, 0, width, height);
  if (evidence && !span) markSpan(frame, scale, evidence.example, inks.mark, evidence.caption, TEXT_ON_DATA);
  if (span) markSpan(frame, scale, span, inks.accent, duration(span.to - span.from), inks.surface);
}
