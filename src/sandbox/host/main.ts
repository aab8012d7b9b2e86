// The host of one sandbox: runs its proxy, starts bubblewrap, and clears up when its standard input closes.
import { SandboxManager } from '@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-manager.js';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import readline from 'node:readline';
import { messageOf } from '../../system/errors';
import { sendLine } from '../../system/json';
import type { HostOrder, HostQuestion } from '../protocol';

const answers = new Map<number, (isAllowed: boolean) => void>();
let questions = 0;

function ask({ host, port = 0 }: { host: string; port: number | undefined }): Promise<boolean> {
  const question: HostQuestion = { id: ++questions, host, port };
  sendLine(process.stdout, question);
  return new Promise((resolve) => answers.set(question.id, resolve));
}

async function start({ folder, temporary, mounts, proxies, command }: HostOrder): Promise<void> {
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  process.env.CLAUDE_CODE_TMPDIR = temporary;
  await SandboxManager.initialize(
    {
      filesystem: mounts,
      // No host is listed, so that the controller decides on each by the settings and the answers of that moment.
      network: { allowedDomains: [], deniedDomains: [], allowAllUnixSockets: true, parentProxy: proxies },
      // The library would search for these, which takes time. It needs ripgrep only for its own folder, which is empty.
      ripgrep: { command: 'true' },
      seccomp: { argv0: 'unused', applyPath: '/unused' },
      javaAgentJarPath: process.env.CADRE_JAVA_AGENT,
    },
    ask,
  );
  const line = await SandboxManager.wrapWithSandbox(command, 'bash', undefined, undefined, { commandId: 'cadre' });
  spawn('bash', ['--norc', '-c', `exec ${line}`], {
    env: { PATH: process.env.PATH },
    stdio: ['ignore', 'ignore', 'inherit'],
  })
    .on('error', fail)
    .on('exit', () => process.exit());
}

function fail(error: unknown): void {
  console.error(messageOf(error));
  process.exit(1);
}

readline
  .createInterface({ input: process.stdin })
  .on('line', (line) => {
    const message = JSON.parse(line) as HostOrder | { id: number; isAllowed: boolean };
    if ('id' in message) {
      answers.get(message.id)?.(message.isAllowed);
      answers.delete(message.id);
    } else start(message).catch(fail);
  })
  .on('close', () => process.exit());
process.on('SIGTERM', () => process.exit());
