import assert from 'node:assert/strict';
import axe from 'axe-core';
import type { FrameLocator, Page } from 'playwright-core';

/** What axe-core finds serious or critical in a page as it is now, one line for each element. */
export async function findings(page: FrameLocator | Page): Promise<string[]> {
  const root = page.locator('html');
  // The page's policy admits no script of ours, but does not bind the debugger.
  const frame = await (await root.elementHandle()).ownerFrame();
  if (!(await root.evaluate(() => 'axe' in window))) await frame.evaluate(axe.source);
  // A page measures what scrolls in the frame after it is drawn.
  await frame.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');
  const { violations, passes } = await frame.evaluate<axe.AxeResults>(
    'axe.run(document, { resultTypes: ["violations"], preload: false })',
  );
  assert.ok(
    passes.some(({ id }) => id === 'button-name'),
    'axe-core saw an empty page',
  );
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 150)} ${failureSummary}`),
    );
}

export async function assertAccessible(page: FrameLocator | Page): Promise<void> {
  assert.deepEqual(await findings(page), []);
}
