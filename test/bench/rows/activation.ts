import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../support/until';
import { startProbedEditor } from '../editor';
import { medians, time } from '../measure';

const HEAVY =
  /node_modules\/(@ai-sdk\/(?!provider\/)|puppeteer|@slack\/|@agentclientprotocol\/|@modelcontextprotocol\/)/;
const SETTLE_MS = 2000;

/** Whether a bundle holds any of those libraries, by the source map that was built with it. */
function isHeavy(file: string): boolean {
  const map = path.resolve(__dirname, '../../../dist', `${path.basename(file)}.map`);
  return JSON.parse(fs.readFileSync(map, 'utf8')).sources.some((source: string) => HEAVY.test(source));
}

export async function measure(rounds: number) {
  const { editor, probe, ready } = await startProbedEditor();
  const heavy = new Set<string>();

  async function reload() {
    const before = await probe('pid');
    await editor.reload();
    await until('a new extension host', async () => ![null, before].includes(await probe('pid')), 90_000);
    await ready();
    await sleep(SETTLE_MS);
    const { files, ms } = await probe('loaded');
    for (const file of files.filter(isHeavy)) heavy.add(path.basename(file));
    return {
      cadre: await probe('activation', 'cadre.cadre'),
      empty: await probe('activation', 'bench.empty'),
      all: ms,
    };
  }

  try {
    const { cadre, empty, all } = (await medians(rounds, { reload })).reload;
    return [
      {
        workload: 'Activation; an empty extension',
        cadre: time(cadre),
        baseline: time(empty),
        result: `${time(cadre - empty)} more`,
        target: '≤ 50 ms more',
        met: cadre - empty <= 50,
      },
      { workload: 'All code loaded until the folder is open', cadre: time(all), baseline: '', result: time(all) },
      {
        workload: 'Model, browser, Slack, ACP or MCP libraries among it',
        cadre: [...heavy].join(', ') || 'none',
        baseline: '',
        result: String(heavy.size),
        target: '0',
        met: heavy.size === 0,
      },
    ];
  } finally {
    await editor.stop();
  }
}
