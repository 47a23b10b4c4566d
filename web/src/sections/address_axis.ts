/** Addresses that lie closer than this belong to one stretch. */
const WIDEST_HOLE = 2 ** 20;
const GAP_PIXELS = 6;
const MOST_STRETCHES = 12;

interface Stretch {
  low: number;
  high: number;
}

/** Maps addresses to heights, leaving out the unused addresses between buffers. */
export class AddressAxis {
  readonly stretches: Stretch[] = [];

  /** Each of the two lists is sorted by itself, in place. */
  constructor(lows: Float64Array, highs: Float64Array) {
    lows.sort();
    highs.sort();
    const holes: number[] = [];
    for (let i = 1; i < lows.length; i++) if (lows[i] - highs[i - 1] > WIDEST_HOLE) holes.push(i);
    const widthOf = (i: number) => lows[i] - highs[i - 1];
    const cuts = holes.sort((a, b) => widthOf(b) - widthOf(a)).slice(0, MOST_STRETCHES - 1);
    let first = 0;
    for (const end of [...cuts.sort((a, b) => a - b), lows.length]) {
      this.stretches.push({ low: lows[first], high: highs[end - 1] });
      first = end;
    }
  }

  /** A function from address to y, with the lowest at the bottom. Small stretches get more than their share. */
  scale(top: number, bottom: number): (address: number) => number {
    const weights = this.stretches.map(({ low, high }) => Math.sqrt(high - low));
    const perWeight =
      (bottom - top - GAP_PIXELS * (weights.length - 1)) / weights.reduce((sum, weight) => sum + weight);
    return (address) => {
      let [i, floor] = [0, bottom];
      for (; i + 1 < weights.length && address >= this.stretches[i + 1].low; i++)
        floor -= weights[i] * perWeight + GAP_PIXELS;
      const { low, high } = this.stretches[i];
      return floor - ((address - low) / (high - low)) * weights[i] * perWeight;
    };
  }
}
