import './style/page.css';
import './style/summary.css';
import './style/tables.css';
import './style/plots.css';

import { loadBytes, loadJson } from './data/load';
import { extentOf, Recording } from './data/recording';
import { Results, StoredTimeline } from './data/types';
import { emptySection, html } from './dom';
import { printable } from './format';
import { findingsSection } from './sections/findings';
import { header, warnings } from './sections/header';
import { kernelsSection } from './sections/kernels';
import { memorySection } from './sections/memory';
import { rooflineSection } from './sections/roofline';
import { sourceSection } from './sections/source';
import { totalsSection } from './sections/totals';
import { wallTimeSection } from './sections/wall_time';
import { followSystemTheme } from './theme';
import { Timeline } from './timeline/timeline';

const LINKS = ['Findings', 'Timeline', 'Kernels', 'Roofline', 'Source', 'Memory', 'Totals'];

async function showReport(): Promise<void> {
  const [results, tracks, lanes] = await Promise.all([
    loadJson<Results>('results-data'),
    loadJson<StoredTimeline>('tracks-data'),
    loadBytes('lanes-data'),
  ]);
  const recording = new Recording(tracks, lanes, results.about);
  const extent = extentOf(recording.tracks);
  const timeline = extent && new Timeline(recording, extent, results);
  const kernels = kernelsSection(results, (name, shortName) => timeline?.showKernel(name, shortName));
  const revealKernel = (name: string) => kernels.reveal(name);
  const [nav, title] = header(
    results,
    LINKS.map((name) => [name.toLowerCase(), name]),
  );

  document.title = printable(`${results.about.subject} · warpsight`);
  document.body.append(
    nav,
    html(
      'main',
      {},
      title,
      ...warnings(results),
      wallTimeSection(results),
      findingsSection(results, (evidence, view) => timeline?.showEvidence(evidence, view), revealKernel),
      timeline?.element ?? emptySection('timeline', 'Timeline', 'No event with valid times is in this selection.'),
      kernels.element,
      rooflineSection(results, revealKernel),
      sourceSection(results),
      memorySection(results, timeline),
      totalsSection(results),
    ),
  );
}

function showFailure(error: unknown): void {
  const text = `This report cannot be shown: ${String(error)}. Copy the whole file again, or use a browser from 2023 or later.`;
  document.body.append(html('main', {}, html('p', { class: 'notice alarm', role: 'alert' }, text)));
}

followSystemTheme();
addEventListener('DOMContentLoaded', () => void showReport().catch(showFailure));
