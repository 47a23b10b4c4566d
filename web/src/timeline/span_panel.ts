import { Recording, Span } from '../data/recording';
import { Child, html, note, swatch } from '../dom';
import * as format from '../format';
import { sortableTable } from '../table';
import { busyTime, Total, totalsOf } from './span_totals';

/** The totals of a selected span. */
export function spanPanel(recording: Recording, span: Span): Child[] {
  const length = span.to - span.from;
  const totals = totalsOf(recording, span);
  const streams = recording.tracks.filter((track) => track.kind === 'stream');
  const busy = streams.length > 0 ? busyTime(streams, span) : null;
  const options = format.timeOptions(span.from, span.to);
  const figure = (heading: string, key: (total: Total) => number, text: (value: number) => string) => ({
    heading,
    key,
    cell: (total: Total) => html('data', { value: key(total) }, (total.label ? '' : '~') + text(key(total))),
  });
  return [
    html(
      'div',
      { class: 'item-title' },
      html('span', {}, `${format.duration(length)} selected`),
      busy !== null &&
        html(
          'data',
          { class: 'muted', value: busy },
          `GPU busy ${format.duration(busy)} (${format.fraction(busy / length)})`,
        ),
      html('code', {}, options),
    ),
    totals.some((total) => !total.label) &&
      note('The rows with names leave out the merged events. `warpsight stats` with these options names them all.'),
    sortableTable(
      [
        {
          heading: 'name',
          isText: true,
          key: (total) => total.name,
          cell: (total) => html('span', {}, total.label && swatch(total.label.colour), total.name),
        },
        { heading: 'kind', isText: true, key: (total) => total.group, cell: (total) => total.group },
        figure('time inside', (total) => total.inside, format.duration),
        figure('of the span', (total) => total.inside / length, format.fraction),
        figure('started inside', (total) => total.count, format.count),
        figure('their whole time', (total) => total.ns, format.duration),
      ],
      totals.sort((a, b) => b.inside - a.inside),
      { firstRows: 8 },
    ).element,
  ];
}
