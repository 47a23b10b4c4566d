import { Item, Recording, Span } from '../data/recording';
import { Layout } from './layout';
import { Matches } from './search';
import { Viewport } from './viewport';

/** Where a finding shows. */
export interface Evidence {
  caption: string;
  /** From its first occurrence to its last. */
  all: Span;
  example: Span;
}

/** All that decides what the timeline shows. */
export interface Scene {
  recording: Recording;
  viewport: Viewport;
  layout: Layout;
  scrollTop: number;
  hovered: Item | null;
  selected: Item | null;
  selectedSpan: Span | null;
  evidence: Evidence | null;
  matches: Matches | null;
  showsPath: boolean;
  showsArrows: boolean;
}
