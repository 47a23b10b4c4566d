import { pathToFileURL } from 'node:url';
import { Browser, BrowserContextOptions, chromium, Page } from 'playwright-core';

/** tools/run has set CHROMIUM. */
export function launchChromium(): Promise<Browser> {
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ['--disable-gpu', '--disable-quic'] });
}

export interface Opened {
  page: Page;
  /** Console messages, uncaught errors, dialogs, and requests for anything but the file itself. */
  mishaps: string[];
}

/** Returns when the timeline has been painted. */
export async function openReport(browser: Browser, path: string, options: BrowserContextOptions = {}): Promise<Opened> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, offline: true, ...options });
  const url = pathToFileURL(path).href;
  const mishaps: string[] = [];
  page.on('console', (message) => mishaps.push(`console: ${message.text()}`));
  page.on('pageerror', (error) => mishaps.push(`error: ${error.stack ?? error.message}`));
  page.on('request', (request) => request.url() !== url && mishaps.push(`request: ${request.url()}`));
  page.on('dialog', (dialog) => {
    mishaps.push(`dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  await page.goto(url);
  await page.waitForSelector('.tracks[data-from], #timeline.empty, [role=alert]');
  return { page, mishaps };
}
