import { Frame, Surface } from '../surface';
import { HUES } from '../theme';
import { gutterOf } from './layout';
import { paintMergedTime } from './paint';
import { Scene } from './scene';
import { sweep } from './sweep';
import { Scale } from './viewport';

/** The whole run, with how busy the busiest stream is and what is in view. A drag chooses the view. */
export class Minimap {
  readonly surface = new Surface('minimap', (frame) => this.paint(frame));
  private load: Float32Array = new Float32Array(0);

  constructor(private readonly scene: Scene) {
    const { canvas } = this.surface;
    canvas.setAttribute('aria-hidden', 'true');
    let pressedAt = 0;
    const timeOf = (event: PointerEvent) => this.scale().time(this.surface.pointOf(event).x);
    canvas.addEventListener('pointerdown', (event) => {
      canvas.setPointerCapture(event.pointerId);
      scene.viewport.centre((pressedAt = timeOf(event)));
    });
    canvas.addEventListener('pointermove', (event) => {
      const [from, to] = [pressedAt, timeOf(event)].sort((a, b) => a - b);
      if (canvas.hasPointerCapture(event.pointerId) && to - from > 3 * this.scale().nsPerPixel)
        scene.viewport.show({ from, to });
    });
  }

  private scale(): Scale {
    return new Scale(this.scene.viewport.whole, gutterOf(this.surface.width), this.surface.width);
  }

  private measure(scale: Scale): Float32Array {
    const load = new Float32Array(scale.right);
    const raise = (x: number, share: number) => (load[x] = Math.max(load[x], share, 0.06));
    for (const lane of this.scene.recording.tracks.flatMap((track) => (track.kind === 'stream' ? track.lanes : []))) {
      sweep(lane, scale, {
        item(i) {
          for (let x = Math.floor(scale.x(lane.start[i])); x < scale.x(lane.end[i]); x++) raise(x, lane.densityAt(i));
        },
        crowd: (x, _first, _end, filled) => raise(x, filled),
      });
    }
    return load;
  }

  private paint(frame: Frame): void {
    const { pen, inks, width, height } = frame;
    const { viewport, evidence } = this.scene;
    const scale = this.scale();
    if (this.load.length !== width) this.load = this.measure(scale);
    paintMergedTime(frame, this.scene, scale, 0, height);
    pen.fillStyle = inks.muted;
    pen.fillText('Whole run: busiest stream', 10, height / 2);
    pen.fillStyle = HUES.sky;
    for (let x = scale.left, from = x; x < width; x++) {
      const bar = Math.round(this.load[x] * (height - 8));
      if (bar === Math.round(this.load[x + 1] * (height - 8))) continue;
      pen.fillRect(from, height - bar, x + 1 - from, bar);
      from = x + 1;
    }
    pen.fillStyle = inks.mark;
    if (evidence)
      pen.fillRect(
        scale.x(evidence.all.from),
        1,
        Math.max((evidence.all.to - evidence.all.from) / scale.nsPerPixel, 2),
        3,
      );
    pen.fillStyle = inks.line;
    pen.fillRect(scale.left - 1, 0, 1, height);
    pen.strokeStyle = inks.text;
    pen.lineWidth = 1.5;
    pen.strokeRect(
      scale.x(viewport.span.from) + 0.75,
      0.75,
      Math.max(viewport.length / scale.nsPerPixel - 1.5, 1),
      height - 1.5,
    );
  }
}
