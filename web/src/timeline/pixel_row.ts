export interface Band {
  top: number;
  height: number;
}

const packedColours = new Map<string, number>();

/** From #rrggbb to the low three bytes of a pixel. */
function packed(colour: string): number {
  let bits = packedColours.get(colour);
  if (bits === undefined) {
    bits = parseInt(colour.slice(5, 7) + colour.slice(3, 5) + colour.slice(1, 3), 16);
    packedColours.set(colour, bits);
  }
  return bits;
}

/** One row of pixels that is stretched over a band. That costs less than a few dozen rectangles. */
export class PixelRow {
  private readonly canvas: OffscreenCanvas;
  private readonly image: ImageData;
  private readonly pixels: Uint32Array;
  private from = Infinity;
  private to = 0;

  constructor(readonly width: number) {
    this.canvas = new OffscreenCanvas(width, 1);
    this.image = new ImageData(width, 1);
    this.pixels = new Uint32Array(this.image.data.buffer);
  }

  fill(from: number, to: number, colour: string, alpha: number): void {
    const pixel = (Math.round(255 * alpha) << 24) | packed(colour);
    for (let x = from; x < to; x++) this.pixels[x] = pixel;
    this.from = Math.min(this.from, from);
    this.to = Math.max(this.to, to);
  }

  /** Leaves the row empty. */
  paint(pen: CanvasRenderingContext2D, band: Band): void {
    const { from } = this;
    const length = Math.min(this.to, this.width) - from;
    if (length > 0) {
      this.canvas.getContext('2d', { willReadFrequently: true })?.putImageData(this.image, 0, 0);
      pen.imageSmoothingEnabled = false;
      pen.drawImage(this.canvas, from, 0, length, 1, from, band.top, length, band.height);
    }
    this.pixels.fill(0);
    this.from = Infinity;
    this.to = 0;
  }
}

let shared: PixelRow | undefined;

export function pixelRow(width: number): PixelRow {
  return shared?.width === width ? shared : (shared = new PixelRow(width));
}
