import { Span } from '../data/recording';

const SHORTEST_NS = 20;

export function widened(span: Span, share: number): Span {
  const margin = Math.max(span.to - span.from, SHORTEST_NS) * share;
  return { from: span.from - margin, to: span.to + margin };
}

/** Maps a span of time to pixels. */
export class Scale {
  readonly nsPerPixel: number;

  constructor(
    readonly span: Span,
    readonly left: number,
    readonly right: number,
  ) {
    this.nsPerPixel = (span.to - span.from) / Math.max(right - left, 1);
  }

  x(time: number): number {
    return this.left + (time - this.span.from) / this.nsPerPixel;
  }

  /** Just outside the edges at most: a canvas is inexact far away. */
  clampedX(time: number): number {
    return Math.min(Math.max(this.x(time), this.left - 2), this.right + 2);
  }

  time(x: number): number {
    return this.span.from + (x - this.left) * this.nsPerPixel;
  }
}

/** The time that is in view. */
export class Viewport {
  span: Span;
  private readonly listeners: (() => void)[] = [];

  constructor(readonly whole: Span) {
    this.span = whole;
  }

  get length(): number {
    return this.span.to - this.span.from;
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  show({ from, to }: Span): void {
    const length = this.allowed(to - from);
    from = Math.min(Math.max((from + to - length) / 2, this.whole.from), this.whole.to - length);
    this.span = { from, to: from + length };
    for (const listener of this.listeners) listener();
  }

  centre(time: number, length = this.length): void {
    this.show({ from: time - length / 2, to: time + length / 2 });
  }

  pan(ns: number): void {
    this.show({ from: this.span.from + ns, to: this.span.to + ns });
  }

  /** A factor under 1 zooms in. The time `anchor` keeps its place. */
  zoom(factor: number, anchor = (this.span.from + this.span.to) / 2): void {
    const length = this.allowed(this.length * factor);
    const from = anchor - ((anchor - this.span.from) * length) / this.length;
    this.show({ from, to: from + length });
  }

  private allowed(length: number): number {
    return Math.min(Math.max(length, SHORTEST_NS), this.whole.to - this.whole.from);
  }
}
