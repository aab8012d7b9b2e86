import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { buildSync } from 'esbuild';
import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { BackendError, type BackendContext, type Conversation, type Fault } from '../../src/backends/contract';
import type { Decision, PermissionQuestion } from '../../src/permissions/action';
import type { Child, Environment, Processes } from '../../src/system/child';
import { createProcesses } from '../../src/system/guard/client';
import { scratchDir } from './scratch';

export const NEVER = new AbortController().signal;

export function startProcesses(): Processes {
  const root = path.join(__dirname, '..', '..');
  const folder = scratchDir();
  // The guard loads its native module from beside itself.
  symlinkSync(path.join(root, 'node_modules'), path.join(folder, 'node_modules'), 'junction');
  const outfile = path.join(folder, 'guard.js');
  const entryPoints = [path.join(root, 'src/system/guard/main.ts')];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node', external: ['@lydell/node-pty'] });
  return createProcesses(outfile);
}

/** Plays the layer above a backend, and records all that the backend does with its context. */
export class Host {
  readonly cwd = scratchDir();
  readonly stateDir = path.join(scratchDir(), 'state');
  readonly children: Child[] = [];
  /** Unsaved buffers, by path. */
  readonly buffers = new Map<string, string>();
  updates: SessionUpdate[] = [];
  questions: PermissionQuestion[] = [];
  /** What the agent's terminal shows, with `$ ` before each command. */
  terminal = '';
  /** What was sent to cards as output. */
  output = '';
  answer: (question: PermissionQuestion, signal: AbortSignal) => Decision | Promise<Decision> = () => ({
    allowed: true,
  });

  constructor(
    private readonly processes: Processes,
    readonly env: Environment,
  ) {}

  context(overrides: Partial<BackendContext> = {}): BackendContext {
    return {
      cwd: this.cwd,
      env: this.env,
      stateDir: this.stateDir,
      systemPrompt: '',
      signal: NEVER,
      files: {
        read: async (file) => this.buffers.get(file) ?? fs.readFile(file, 'utf8'),
        peek: async (file) => this.buffers.get(file) ?? fs.readFile(file, 'utf8'),
        write: (file, text) => fs.writeFile(file, text),
      },
      terminal: {
        announce: (line) => void (this.terminal += `$ ${line}\n`),
        print: (text) => void (this.terminal += text),
        run: (launch, onOutput) =>
          this.processes.spawnInTerminal(launch, { columns: 120, rows: 30 }, (data) => {
            this.terminal += data.replaceAll('\r', '');
            onOutput?.(data);
          }),
      },
      spawn: async (launch) => {
        const child = await this.processes.spawn(launch);
        this.children.push(child);
        return child;
      },
      update: (update) => void this.updates.push(update),
      toolOutput: (_, text) => void (this.output += text),
      askPermission: async (question, signal) => {
        this.questions.push(question);
        return this.answer(question, signal);
      },
      ...overrides,
    };
  }

  /** As `context`, in a folder that the user trusts. */
  trustedContext(overrides: Partial<BackendContext> = {}): BackendContext {
    const workspace = { folder: this.cwd, trusted: () => true, grants: () => [], computer: () => assert.fail() };
    return this.context({ workspace, ...overrides });
  }

  /** Forgets what was recorded so far. */
  reset(): void {
    Object.assign(this, { updates: [], questions: [], terminal: '', output: '', answer: () => ({ allowed: true }) });
  }

  /** The agent's message text. */
  get said(): string {
    return this.of('agent_message_chunk')
      .map(({ content }) => (content.type === 'text' ? content.text : ''))
      .join('');
  }

  /** Each tool call with its updates applied. */
  get cards(): Record<string, unknown>[] {
    const cards = new Map<string, Record<string, unknown>>();
    for (const update of this.updates) {
      if (update.sessionUpdate !== 'tool_call' && update.sessionUpdate !== 'tool_call_update') continue;
      const set = Object.entries(update).filter(([, value]) => value !== undefined && value !== null);
      cards.set(update.toolCallId, { ...cards.get(update.toolCallId), ...Object.fromEntries(set) });
    }
    return [...cards.values()];
  }

  of<Kind extends SessionUpdate['sessionUpdate']>(kind: Kind) {
    return this.updates.filter(
      (update): update is Extract<SessionUpdate, { sessionUpdate: Kind }> => update.sessionUpdate === kind,
    );
  }
}

export function ask(conversation: Conversation, text: string, signal = NEVER) {
  return conversation.prompt([{ type: 'text', text }], signal);
}

export async function faultOf(work: Promise<unknown> | undefined): Promise<Fault> {
  const error: unknown = await work?.then(
    () => assert.fail('It should have failed.'),
    (reason: unknown) => reason,
  );
  assert.ok(error instanceof BackendError, String(error));
  return error.fault;
}
