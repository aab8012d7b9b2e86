import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../support/until';
import { startProbedEditor } from '../editor';
import { medians, megabytes, time } from '../measure';

const AGENTS = 100;
const RATE = 50;
const WINDOW_MS = 8000;
const NAMES = Array.from({ length: AGENTS }, (_, n) => `w${n}`);

export async function measure(rounds: number) {
  const { editor, probe, spawn } = await startProbedEditor({ limits: { maxWorking: AGENTS + 1 } });
  const delay = async () => (await medians(rounds, { delay: () => probe('delay', WINDOW_MS) })).delay;
  try {
    for (const command of [
      'workbench.view.extension.cadre',
      'cadre.openDashboard',
      'workbench.action.newGroupRight',
      'cadre.openChat',
    ])
      await probe('command', command);
    await editor.page.locator('iframe.webview').nth(1).waitFor();
    await sleep(WINDOW_MS);
    const idle = { ...(await delay()), heap: await probe('heap') };

    const cadre = await spawn(Object.fromEntries(NAMES.map((name) => [name, `Stream 1000000 at ${RATE}`])));
    await until('all to stream', () => NAMES.every((name) => cadre.agent(name)?.activity === 'Writing'), 300_000);
    await editor.treeRow('w0').first().click();
    const streamed = async () => {
      const chats = await Promise.all(NAMES.map((name) => cadre.chat(name)));
      return chats.flat().reduce((sum, { kind, text }) => sum + (kind === 'message' ? text.length / 4 : 0), 0);
    };
    const [before, began] = [await streamed(), performance.now()];
    const busy = await delay();
    const rate = (((await streamed()) - before) / (performance.now() - began) / AGENTS) * 1000;
    assert.ok(rate > 0.95 * RATE, `Only ${rate} chunks a second reached each transcript.`);
    await editor.screenshot('bench-crowd');
    const heap = await probe('heap');
    const each = (heap - idle.heap) / AGENTS;
    await cadre.call('stop_all', {});
    await cadre.close();

    const percent = (share: number) => `${Math.round(100 * share)}% of a core`;
    return [
      {
        workload: '100 streaming agents in the editor, event-loop delay p99; idle',
        cadre: time(busy.p99),
        baseline: time(idle.p99),
        result: time(busy.p99),
        target: '< 30 ms',
        met: busy.p99 < 30,
      },
      { workload: 'The same, longest delay', cadre: time(busy.max), baseline: time(idle.max), result: time(busy.max) },
      { workload: 'The same, CPU', cadre: percent(busy.cpu), baseline: percent(idle.cpu), result: '' },
      {
        workload: 'The same, heap',
        cadre: megabytes(heap),
        baseline: megabytes(idle.heap),
        result: `${megabytes(each)} an agent`,
        target: '< 2 MB',
        met: each < 2,
      },
    ];
  } finally {
    await editor.stop();
  }
}
