import { readFileSync } from 'node:fs';
import { inflateSync } from 'node:zlib';
import { Recording } from '../src/data/recording';
import { Results, StoredTimeline } from '../src/data/types';

/** A report's data, read without a browser. */
export function stored(path: string): { results: Results; recording: Recording } {
  const html = readFileSync(path, 'latin1');
  const bytes = (id: string) => {
    const from = html.indexOf('>', html.indexOf(`id="${id}"`)) + 1;
    return inflateSync(Buffer.from(html.slice(from, html.indexOf('<', from)), 'base64'));
  };
  const results = JSON.parse(bytes('results-data').toString()) as Results;
  const tracks = JSON.parse(bytes('tracks-data').toString()) as StoredTimeline;
  return { results, recording: new Recording(tracks, bytes('lanes-data'), results.about) };
}
