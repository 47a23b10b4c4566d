// Takes the README's picture: a report down to its timeline, with the first finding chosen.
// Usage: web/tools/run web/tools/screenshot.ts REPORT.html PICTURE.png

import { launchChromium, openReport } from './browser';

const [report, path] = process.argv.slice(2);
const width = 1240;
const browser = await launchChromium();
const { page } = await openReport(browser, report, { viewport: { width, height: 1200 }, deviceScaleFactor: 2 });
await page.locator('.finding').first().click();
await page.locator('h1').click();
const { y, height } = (await page.locator('.scroller').boundingBox())!;
await page.screenshot({ path, clip: { x: 0, y: 0, width, height: y + height + 6 } });
await browser.close();
