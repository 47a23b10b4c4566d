import { holdsEvents, Item, spanOf } from '../data/recording';
import { hideTooltip } from '../tooltip';
import { partnersOf } from './launches';
import type { Timeline } from './timeline';
import { widened } from './viewport';

export const KEYS: [keys: string, effect: string][] = [
  ['Wheel, W S', 'zoom'],
  ['Drag, A D', 'pan'],
  ['Shift+drag', 'totals of a span'],
  ['M', 'totals of the view'],
  ['← → ↑ ↓', 'select an event'],
  ['L', 'its launch or work'],
  ['F', 'fit the selection'],
  ['0', 'fit all'],
  ['/', 'search'],
];

/** By place on the keyboard, so that they lie together in every layout: zoom, and pan. */
const MOVES: Record<string, [number, number] | undefined> = {
  KeyW: [-1, 0],
  KeyS: [1, 0],
  KeyA: [0, -1],
  KeyD: [0, 1],
};
const ZOOM_IN_A_SECOND = 16;
const VIEWS_IN_A_SECOND = 1.2;
/** What a tap is worth. */
const TAP_SECONDS = 0.08;

function neighbourOf(timeline: Timeline, across: number, down: number): Item | null {
  const { selected, layout, viewport } = timeline.scene;
  if (selected && across !== 0) {
    return { ...selected, index: Math.min(Math.max(selected.index + across, 0), selected.lane.length - 1) };
  }
  const lanes = layout.rows.flatMap(({ track }) =>
    track && holdsEvents(track) ? track.lanes.map((lane) => ({ track, lane })) : [],
  );
  const { from, to } = selected ? spanOf(selected) : viewport.span;
  const step = selected ? down : 1;
  for (let i = lanes.findIndex(({ lane }) => lane === selected?.lane) + step; i >= 0 && i < lanes.length; i += step) {
    const index = lanes[i].lane.itemNear((from + to) / 2, viewport.length);
    if (index >= 0) return { ...lanes[i], index };
  }
  return selected;
}

function commandsOf(timeline: Timeline, inFocus: boolean): Record<string, (() => void) | undefined> {
  const { scene } = timeline;
  const { viewport, selected } = scene;
  const walk = (across: number, down: number) =>
    inFocus ? () => timeline.reveal(neighbourOf(timeline, across, down)) : undefined;
  return {
    ArrowLeft: walk(-1, 0),
    ArrowRight: walk(1, 0),
    ArrowUp: walk(0, -1),
    ArrowDown: walk(0, 1),
    l: () => timeline.reveal(selected && (partnersOf(selected).at(0) ?? selected)),
    m: () =>
      timeline.selectSpan({ from: Math.max(Math.floor(viewport.span.from), 0), to: Math.ceil(viewport.span.to) }),
    f: () => viewport.show(widened(scene.selectedSpan ?? (selected ? spanOf(selected) : viewport.whole), 0.1)),
    '0': () => viewport.show(viewport.whole),
    '/': () => timeline.searchBox.focus(),
    Escape: () => timeline.clear(),
  };
}

/** The keys work while the timeline is on the screen. The arrows scroll the page unless it has the focus. */
export function listenToKeyboard(timeline: Timeline): void {
  const { viewport } = timeline.scene;
  const held = new Map<string, [number, number]>();
  let movedAt: number | null = null;
  const move = ([zoom, pan]: [number, number], seconds: number) => {
    const anchor = timeline.pointerX === null ? undefined : timeline.scale().time(timeline.pointerX);
    if (zoom !== 0) viewport.zoom(ZOOM_IN_A_SECOND ** (zoom * seconds), anchor);
    else viewport.pan(pan * seconds * VIEWS_IN_A_SECOND * viewport.length);
  };
  const keepMoving = (now: number) => {
    const seconds = Math.min(Math.max(now - (movedAt ?? now), 0) / 1000, 0.1);
    for (const direction of held.values()) move(direction, seconds);
    movedAt = held.size > 0 ? now : null;
    if (movedAt !== null) requestAnimationFrame(keepMoving);
  };

  addEventListener('keydown', (event) => {
    const isTyping = event.target instanceof Element && event.target.matches('input[type=search], select');
    const box = timeline.surface.canvas.getBoundingClientRect();
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || box.bottom < 0 || box.top > innerHeight) return;
    const direction = MOVES[event.code];
    const command = commandsOf(timeline, event.target === timeline.surface.canvas)[event.key];
    if (!direction && !command) return;
    event.preventDefault();
    hideTooltip();
    if (!direction) return command?.();
    if (held.has(event.code)) return;
    held.set(event.code, direction);
    move(direction, TAP_SECONDS);
    if (movedAt === null) keepMoving(performance.now());
  });
  addEventListener('keyup', (event) => held.delete(event.code));
  addEventListener('blur', () => held.clear());
}
