import { Item, spanOf } from '../data/recording';
import { hideTooltip, showTooltip } from '../tooltip';
import { detailsOf } from './details';
import { RULER } from './layout';
import type { Timeline } from './timeline';
import { widened } from './viewport';

const SLACK_PIXELS = 3;
const ZOOM_OF_WHEEL_PIXEL = 1.0025;
/** A page that is being scrolled goes on when the timeline passes under the pointer. */
const SCROLL_LASTS_MS = 250;

interface Drag {
  x: number;
  y: number;
  time: number;
  scrollTop: number;
  selects: boolean;
  hasMoved: boolean;
}

function itemAt(timeline: Timeline, x: number, y: number): Item | null {
  const { layout, scrollTop } = timeline.scene;
  const scale = timeline.scale();
  const down = y - RULER + scrollTop;
  const row = y > RULER && x >= scale.left ? layout.rowAt(down) : undefined;
  const lane = row && layout.laneAt(row, down);
  const index = lane?.itemNear(scale.time(x), SLACK_PIXELS * scale.nsPerPixel) ?? -1;
  return row?.track && lane && index >= 0 ? { track: row.track, lane, index } : null;
}

function listenToWheel(timeline: Timeline): void {
  const { surface, scene } = timeline;
  let scrolledAt = -Infinity;
  addEventListener('scroll', (event) => (scrolledAt = event.timeStamp), { passive: true });
  const onWheel = (event: WheelEvent) => {
    const { x } = surface.pointOf(event);
    const scale = timeline.scale();
    const isScrolling = event.timeStamp - scrolledAt < SCROLL_LASTS_MS && !event.ctrlKey;
    if (x < scale.left || isScrolling) return;
    event.preventDefault();
    hideTooltip();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      scene.viewport.pan((event.deltaX || event.deltaY) * pixels * scale.nsPerPixel);
    } else {
      scene.viewport.zoom(ZOOM_OF_WHEEL_PIXEL ** (event.deltaY * pixels), scale.time(x));
    }
  };
  surface.canvas.addEventListener('wheel', onWheel, { passive: false });
}

export function listenToPointer(timeline: Timeline): void {
  const { surface, scene } = timeline;
  const { canvas } = surface;
  let drag: Drag | null = null;
  const rowInGutter = (x: number, y: number) => {
    const row = y > RULER ? scene.layout.rowAt(y - RULER + scene.scrollTop) : undefined;
    return row && (x < timeline.scale().left || !row.track) && scene.layout.canToggle(row) ? row : undefined;
  };

  canvas.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    const { x, y } = surface.pointOf(event);
    const selects = event.shiftKey || y < RULER;
    drag = { x, y, time: timeline.scale().time(x), scrollTop: scene.scrollTop, selects, hasMoved: false };
    canvas.setPointerCapture(event.pointerId);
  });

  canvas.addEventListener('pointermove', (event) => {
    const { x, y } = surface.pointOf(event);
    const time = timeline.scale().time(x);
    timeline.pointerX = x >= timeline.scale().left ? x : null;
    if (drag) drag.hasMoved ||= Math.hypot(x - drag.x, y - drag.y) > SLACK_PIXELS;
    scene.hovered = drag?.hasMoved ? null : itemAt(timeline, x, y);
    if (scene.hovered) showTooltip(event, ...detailsOf(scene.hovered, false));
    else hideTooltip();
    canvas.style.cursor =
      scene.hovered || rowInGutter(x, y) ? 'pointer' : y < RULER || event.shiftKey ? 'col-resize' : '';
    if (drag?.hasMoved && drag.selects) {
      const [from, to] = [drag.time, time].map((edge) => Math.max(Math.round(edge), 0)).sort((a, b) => a - b);
      scene.selectedSpan = { from, to: Math.max(to, from + 1) };
    } else if (drag?.hasMoved) {
      scene.viewport.pan(drag.time - time);
      timeline.scrollTo(drag.scrollTop + drag.y - y);
    }
    surface.invalidate();
  });

  canvas.addEventListener('pointerup', (event) => {
    const { x, y } = surface.pointOf(event);
    const row = rowInGutter(x, y);
    if (drag?.hasMoved) {
      if (drag.selects) timeline.selectSpan(scene.selectedSpan);
    } else if (drag && row) {
      timeline.toggle(row);
    } else if (drag) {
      timeline.select(itemAt(timeline, x, y));
    }
    drag = null;
  });

  canvas.addEventListener('pointercancel', () => (drag = null));
  canvas.addEventListener('pointerleave', () => {
    timeline.pointerX = scene.hovered = null;
    hideTooltip();
    surface.invalidate();
  });
  canvas.addEventListener('dblclick', () => {
    if (scene.selected) scene.viewport.show(widened(spanOf(scene.selected), 0.25));
  });
  listenToWheel(timeline);
}
