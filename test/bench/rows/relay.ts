import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { AGENT_VARIABLE, SOCKET_VARIABLE } from '../../../src/controller/identity';
import { call, CLI, endCommands, serve } from '../../support/cli';
import { until } from '../../support/until';
import { medians, megabytes, program, ratio } from '../measure';
import { folderWith, processTeam } from '../teams';

const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'bench', version: '1' } };
const INITIALIZE = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })}\n`;

/** From its start to its answer to `initialize`, and its resident memory by then. */
async function firstAnswer(args: string[], env: Record<string, string>) {
  const began = performance.now();
  const child = spawn(process.execPath, args, { env, stdio: ['pipe', 'pipe', 'inherit'] });
  child.stdin.write(INITIALIZE);
  const [answer] = await once(child.stdout, 'data');
  const wall = performance.now() - began;
  assert.match(String(answer), /"protocolVersion"/);
  const memory = Number(execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)])) / 1024;
  child.stdin.end();
  await once(child, 'exit');
  return { wall, memory };
}

export async function measure(rounds: number) {
  // An agent that only tells who it is, and stays.
  const tell = `echo "$${SOCKET_VARIABLE} $${AGENT_VARIABLE}" >new && mv new identity && exec sleep 600`;
  const workspace = folderWith(processTeam('sh', '-c', tell));
  await serve(workspace);
  try {
    await call(workspace, 'run_team', { file: 'team.yaml' });
    await until('the agent to start', () => workspace.has('identity'));
    const [socket, token] = workspace.read('identity').trim().split(' ');
    const env = { ...workspace.env, [SOCKET_VARIABLE]: socket, [AGENT_VARIABLE]: token };
    const { cadre, bare } = await medians(10 * rounds, {
      cadre: () => firstAnswer([CLI, 'mcp-server'], env),
      bare: () => firstAnswer([program('echo.cjs')], env),
    });
    return [
      ratio('`cadre mcp-server`, to its first answer; bare `node`', cadre.wall, bare.wall, 1.3),
      ratio('The same, memory', cadre.memory, bare.memory, 1.3, megabytes),
    ];
  } finally {
    await endCommands();
  }
}
