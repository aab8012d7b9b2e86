import path from 'node:path';
import readline from 'node:readline';
import { finished } from 'node:stream/promises';
import { z } from 'zod';
import { settlesWithin } from '../../../../system/abort';
import type { Child } from '../../../../system/child';
import { Emitter } from '../../../../system/emitter';
import { findProgram } from '../../../../system/find-program';
import { installationRoot } from '../../../../system/installation';
import { parseJson } from '../../../../system/json';
import { LogTail } from '../../../../system/log-tail';
import { expandHome } from '../../../../system/paths';
import { quoteCommand } from '../../../../system/shell-line';
import type { Workplace } from '../../../workplace';
import { unattended } from '../environment';

const bridgeMessage = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('ready') }),
  z.object({ kind: z.literal('missing'), message: z.string() }),
  z.object({ kind: z.literal('text'), text: z.string() }),
  z.object({ kind: z.literal('image'), mimeType: z.string(), data: z.string() }),
  z.object({ kind: z.literal('done'), failed: z.boolean() }),
]);
export type KernelMessage = z.infer<typeof bridgeMessage> | { kind: 'died' };

const START_MS = 90_000;
const CHOOSE_PYTHON = 'set the code plugin\'s "python" option (builtin.code.python)';

/** One ipykernel, behind `media/jupyter/bridge.py`. */
export class Kernel {
  readonly onMessage = new Emitter<KernelMessage>();
  alive = true;
  private readonly log = new LogTail();

  private constructor(
    private readonly python: string,
    private readonly child: Child,
  ) {
    child.stderr.setEncoding('utf8').on('data', (text: string) => this.log.add(text));
    child.stdin.on('error', (error) => this.log.add(`${error.message}\n`));
    readline.createInterface({ input: child.stdout }).on('line', (line) => {
      const { data } = bridgeMessage.safeParse(parseJson(line));
      if (data) this.onMessage.emit(data);
      else this.log.add(`${line}\n`);
    });
    const drained = Promise.allSettled([finished(child.stdout), finished(child.stderr)]);
    void child.exited.then(async () => {
      this.alive = false;
      await settlesWithin(drained, 1000);
      this.onMessage.emit({ kind: 'died' });
    });
  }

  static async start(workplace: Workplace, cwd: string, python: string | undefined): Promise<Kernel> {
    const env = unattended(workplace.env);
    const command = await findPython(python, { cwd: workplace.cwd, env });
    const args = [path.join(installationRoot(), 'media', 'jupyter', 'bridge.py')];
    return new Kernel(command, await workplace.spawn({ command, args, cwd, env }));
  }

  /** Call at once after `start`. */
  async ready(signal: AbortSignal): Promise<void> {
    const first = this.next('ready', 'missing');
    const message = (await settlesWithin(first, START_MS, signal)) ? await first : undefined;
    if (message?.kind === 'ready') return;
    await this.end();
    signal.throwIfAborted();
    if (message?.kind !== 'missing') throw new Error(`${this.python} did not start a kernel. ${this.log.shown()}`);
    const install = quoteCommand([this.python, '-m', 'pip', 'install', 'ipykernel']);
    throw new Error(
      `JupyterCI needs ipykernel, which ${this.python} lacks (${message.message}). Run "${install}", or ${CHOOSE_PYTHON}.`,
    );
  }

  /** Resolves to `done` or `died`. */
  execute(code: string): Promise<KernelMessage> {
    this.send({ kind: 'execute', code });
    return this.next('done');
  }

  interrupt(): void {
    this.send({ kind: 'interrupt' });
  }

  end(): Promise<void> {
    this.alive = false;
    return this.child.end();
  }

  private send(request: { kind: 'execute'; code: string } | { kind: 'interrupt' }): void {
    // Python may read its input in a legacy encoding, and ASCII is the same in all of them.
    const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
    this.child.stdin.write(`${JSON.stringify(request).replace(/[^ -~]/g, escape)}\n`);
  }

  private next(...kinds: KernelMessage['kind'][]): Promise<KernelMessage> {
    return new Promise((resolve) => {
      const listening = this.onMessage.on((message) => {
        if (message.kind !== 'died' && !kinds.includes(message.kind)) return;
        listening.dispose();
        resolve(message);
      });
    });
  }
}

async function findPython(chosen: string | undefined, where: Pick<Workplace, 'cwd' | 'env'>): Promise<string> {
  // On Windows, python3 is usually a stub that opens the Store.
  const usual = process.platform === 'win32' ? ['python', 'py'] : ['python3', 'python'];
  const names = chosen ? [expandHome(chosen)] : usual;
  for (const name of names) {
    const found = await findProgram(name, where);
    if (found) return found;
  }
  throw new Error(`JupyterCI needs Python, and found no ${names.join(' or ')}. Install it, or ${CHOOSE_PYTHON}.`);
}
