import { Child, html, svg } from '../dom';
import { counted, duration } from '../format';
import { withTooltip } from '../tooltip';

export interface Histogram {
  counts: number[];
  least: number;
  most: number;
}

function edge({ counts, least, most }: Histogram, bin: number): string {
  return duration(Math.round((least + 1) * ((most + 1) / (least + 1)) ** (bin / counts.length) - 1));
}

/** A bin with any launch shows, since the rare ones are often the point. */
function bars({ counts }: Histogram, width: number, height: number): SVGElement[] {
  const [tallest, step] = [Math.max(...counts), width / counts.length];
  return counts.map((launches, bin) => {
    const bar = launches === 0 ? 0 : Math.max((launches / tallest) * height, 1.5);
    return svg('rect', { x: bin * step, y: height - bar, width: step - 1, height: bar });
  });
}

export function smallHistogram(histogram: Histogram): Child {
  const label = `from ${duration(histogram.least)} to ${duration(histogram.most)}`;
  return svg(
    'svg',
    { class: 'histogram', width: 120, height: 20, role: 'img', 'aria-label': label },
    svg('title', {}, label),
    ...bars(histogram, 120, 20),
  );
}

export function largeHistogram(histogram: Histogram): Child {
  const { counts } = histogram;
  const [width, height] = [360, 90];
  const step = width / counts.length;
  const targets = counts.map((launches, bin) =>
    withTooltip(svg('rect', { class: 'target', x: bin * step, width: step, height }), () => [
      html('b', {}, counted(launches, 'launch', 'launches')),
      html('div', {}, `${edge(histogram, bin)} to ${edge(histogram, bin + 1)}`),
    ]),
  );
  const labels = ['start', 'middle', 'end'].map((anchor, i) =>
    svg(
      'text',
      { x: (i * width) / 2, y: height + 14, 'text-anchor': anchor },
      edge(histogram, (i * counts.length) / 2),
    ),
  );
  return svg(
    'svg',
    { class: 'histogram', width, height: height + 18 },
    ...bars(histogram, width, height),
    ...targets,
    ...labels,
  );
}
