import { Item, labelOf, spanOf } from '../data/recording';
import { Child, facts, html, swatch } from '../dom';
import * as format from '../format';
import { partnersOf } from './launches';
import { plotText, plotValue } from './plot';

const FAULTS = ['gpu_fault', 'cpu_fault'];

function launchFacts(item: Item): [string, Child][] {
  const partners = partnersOf(item);
  if (partners.length === 0) return [];
  const [partner] = partners;
  const label = labelOf(partner);
  if (item.track.kind === 'calls') {
    return [['Issued', partners.length > 1 ? format.counted(partners.length, 'operation') : label.shortName]];
  }
  const delay = spanOf(item).from - spanOf(partner).from;
  return [
    ['Issued by', `${label.name} ${label.note}`],
    ['Call to start', delay >= 0 && format.duration(delay)],
  ];
}

function plotFacts({ track, lane, index }: Item): [string, Child][] {
  const name = lane.eventsAt(index) === 1 ? 'Value' : track.unit === 'bytes' ? 'Peak' : 'Mean';
  return [[name, plotText(track, plotValue(track, index, index + 1))]];
}

function eventFacts(item: Item): [string, Child][] {
  const { lane, index } = item;
  const label = labelOf(item);
  const [value, address, busy] = [lane.value?.[index], lane.address?.[index], lane.busyAt(index)];
  if (lane.eventsAt(index) > 1) {
    return [
      ['Their time', format.duration(busy)],
      ['Among them', label.shortName],
    ];
  }
  const counts = FAULTS.includes(label.kind);
  const speed = value && busy > 0 && label.kind !== 'page_event' ? `, ${format.rate((value / busy) * 1e9)}` : '';
  return [
    [counts ? 'Faults' : 'Size', value ? (counts ? format.count(value) : format.bytes(value) + speed) : null],
    ['Address', address ? format.address(address) : null],
    ...launchFacts(item),
  ];
}

/** What is known of an item. A tooltip has no room for a template's whole name. */
export function detailsOf(item: Item, isWhole: boolean): Child[] {
  const { track, lane, index } = item;
  const label = labelOf(item);
  const { from, to } = spanOf(item);
  const events = lane.eventsAt(index);
  const title = track.unit
    ? track.name
    : events > 1
      ? `${format.count(events)} merged events`
      : isWhole
        ? label.name
        : label.shortName;
  return [
    html('div', { class: 'item-title' }, !track.unit && swatch(label.colour), html('span', {}, title)),
    label.note && (events === 1 || track.unit) ? html('div', { class: 'muted' }, label.note) : null,
    facts([
      ['Start', format.instant(from)],
      ['Length', to > from && format.duration(to - from)],
      ...(track.unit ? plotFacts(item) : eventFacts(item)),
      ['On', [!track.unit && track.name, track.note, track.process.name].filter(Boolean).join(', ')],
    ]),
  ];
}
