import { html } from './dom';
import { Inks, onThemeChange, readInks } from './theme';

export interface Frame {
  pen: CanvasRenderingContext2D;
  width: number;
  height: number;
  inks: Inks;
}

/** A canvas that keeps up with its size, the screen's density and the theme, and paints once a frame at most. */
export class Surface {
  readonly canvas: HTMLCanvasElement;
  width = 0;
  height = 0;
  private inks = readInks();
  private isDue = false;

  constructor(
    className: string,
    private readonly paint: (frame: Frame) => void,
  ) {
    this.canvas = html('canvas', { class: className });
    new ResizeObserver(([{ contentRect }]) => {
      this.width = Math.floor(contentRect.width);
      this.height = Math.floor(contentRect.height);
      this.paintNow();
    }).observe(this.canvas);
    onThemeChange(() => {
      this.inks = readInks();
      this.invalidate();
    });
  }

  invalidate(): void {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      this.paintNow();
    });
  }

  pointOf(event: MouseEvent): { x: number; y: number } {
    const box = this.canvas.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  }

  private paintNow(): void {
    const { canvas, width, height, inks } = this;
    const pen = canvas.getContext('2d', { alpha: false });
    if (!pen || width === 0 || height === 0) return;
    const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== across) canvas.width = across;
    if (canvas.height !== down) canvas.height = down;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.fillStyle = inks.surface;
    pen.fillRect(0, 0, width, height);
    pen.font = `11px ${inks.font}`;
    pen.textBaseline = 'middle';
    pen.save();
    this.paint({ pen, width, height, inks });
    pen.restore();
  }
}

const widths = new Map<string, number>();

/** As much of the text as fits, in the pen's usual font. */
export function fitText(pen: CanvasRenderingContext2D, text: string, room: number): string {
  const width = widths.get(text) ?? pen.measureText(text).width;
  widths.set(text, width);
  if (width <= room) return text;
  const length = Math.floor(((room - 10) / width) * text.length * 0.95);
  return length < 2 ? '' : `${text.slice(0, length)}…`;
}
