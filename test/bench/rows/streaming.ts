import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { stateDirOf } from '../../../src/store/layout';
import { medians, program, ratio, timedNode } from '../measure';
import { folderWith, runTeam } from '../teams';

const CHUNKS = 100_000;
const AGENT = program('light-agent.mjs');
const PROMPT = `Stream ${CHUNKS}`;

async function cadre() {
  const workspace = folderWith({
    agents: [{ name: 'talker', backend: { kind: 'acp', command: process.execPath, args: [AGENT] } }],
    tasks: [{ id: 'talk', description: PROMPT }],
  });
  const { figures, tasks } = await runTeam(workspace);
  assert.equal(tasks[0].output.length, 4 * CHUNKS);
  const transcripts = path.join(stateDirOf(workspace.home, workspace.folder), 'transcripts');
  assert.ok(fs.readdirSync(transcripts).some((file) => fs.statSync(path.join(transcripts, file)).size > 4 * CHUNKS));
  return figures;
}

async function bare() {
  const { figures, stdout } = await timedNode([program('bare-client.mjs'), AGENT, PROMPT]);
  assert.equal(Number(stdout), CHUNKS);
  return figures;
}

export async function measure(rounds: number) {
  const sides = await medians(rounds, { cadre, bare });
  return [ratio('100,000 ACP chunks, CPU; a bare SDK client', sides.cadre.cpu, sides.bare.cpu, 1.2)];
}
