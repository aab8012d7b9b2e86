import fs from 'node:fs';
import path from 'node:path';
import { scratchDir } from '../../support/scratch';
import { medians, program, ratio, selfTimed, timed, timedNode } from '../measure';
import { folderWith, runTeam } from '../teams';

const COUNT = 2000;
const WIDTH = 8;
const IDS = Array.from({ length: COUNT }, (_, n) => `t${n}`);

async function cadre(chained: boolean) {
  const backend = { kind: 'process', command: 'true' };
  const workspace = folderWith({
    maxConcurrency: WIDTH,
    agents: Array.from({ length: WIDTH }, (_, n) => ({ name: `w${n}`, backend })),
    tasks: IDS.map((id, n) => ({ id, description: 'Run it.', ...(chained && n > 0 && { dependsOn: [IDS[n - 1]] }) })),
  });
  return (await runTeam(workspace)).figures;
}

async function pool(width: number) {
  const env = { PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin` };
  return (await timedNode([program('spawn-pool.mjs'), String(COUNT), String(width)], { env })).figures;
}

async function make() {
  const folder = scratchDir();
  fs.writeFileSync(path.join(folder, 'Makefile'), `all: ${IDS.join(' ')}\n${IDS.join(' ')}:\n\t@true\n`);
  return { wall: (await timed('make', [`-j${WIDTH}`], { folder })).wall };
}

export async function measure(rounds: number) {
  const wide = await medians(rounds, { cadre: () => cadre(false), pool: () => pool(WIDTH), make });
  const chain = await medians(rounds, {
    cadre: () => cadre(true),
    loop: () => pool(1),
    flushes: () => selfTimed('flushes.mjs', COUNT),
  });
  return [
    ratio('2,000 process tasks, 8 at a time; a `spawn` pool', wide.cadre.wall, wide.pool.wall, 1.3),
    ratio('The same; `make -j8`', wide.cadre.wall, wide.make.wall),
    ratio('2,000 process tasks in a chain; a `spawn` loop', chain.cadre.wall, chain.loop.wall, 1.5),
    ratio('The same; the loop and one flush for each', chain.cadre.wall, chain.loop.wall + chain.flushes.wall),
  ];
}
