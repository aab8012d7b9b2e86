import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { Admission } from '../../../../system/admission';
import type { ToolContext, ToolResult } from '../../../tool';
import { requirePermission } from '../../consent';
import { commandQuestion } from '../questions';
import { commandResult, NOTHING_RUNS, STILL_RUNNING } from '../shell/status';
import { commandTitle, INTERRUPT, type BashInput, type Runner } from '../tools';
import { readable, type Sandbox } from './sandbox';

const POLL_MS = 250;
const INTERRUPTED = 130;

const sessionState = z.object({
  session_id: z.string().nullish(),
  status: z.string(),
  returncode: z.number().nullish(),
  exit_code: z.number().nullish(),
  output: z.string().nullish(),
});
type SessionState = z.infer<typeof sessionState>;

interface Running {
  line: string;
  startedAt: number;
  /** The sandbox sends a command's whole output each time. */
  seen: string;
}

/** `execute_bash` in a sandbox, in one session. */
export class SandboxShell implements Runner<BashInput> {
  private readonly lock = new Admission();
  private id: string | undefined;
  private running: Running | undefined;

  constructor(private readonly sandbox: Sandbox) {}

  run({ command, timeout = this.sandbox.settings.waitSeconds }: BashInput, context: ToolContext): Promise<ToolResult> {
    return this.lock.run(async () => {
      const word = command.trim();
      const { running } = this;
      if (word !== '' && word !== INTERRUPT) {
        if (!running) return this.start(command, timeout, context);
        throw new Error(`"${commandTitle(running.line)}" has not been read to its end. Send an empty command, or C-c.`);
      }
      if (!running) return { text: `[${NOTHING_RUNS}]` };
      if (word === '') return this.follow(running, await this.view(), timeout, context);
      await this.kill();
      return commandResult('', INTERRUPTED, ['The next command starts a new shell.'], context);
    }, context.signal);
  }

  dispose(): Promise<void> {
    return this.kill();
  }

  private async start(line: string, seconds: number, context: ToolContext): Promise<ToolResult> {
    const { client, workplace, settings } = this.sandbox;
    await requirePermission(workplace, commandQuestion(line, workplace.cwd), context.signal);
    workplace.terminal.announce(line);
    // Without async_mode, the session's id would come only with the command's end, too late to interrupt it.
    const body = { command: line, id: this.id, exec_dir: this.id ? undefined : settings.workdir, async_mode: true };
    const { data } = await client.post('/v1/shell/exec', body, sessionState, context).catch(async (error: unknown) => {
      if (context.signal.aborted) await this.kill();
      // The session may be what failed, as after a restart of the sandbox.
      this.id = undefined;
      throw error;
    });
    this.id = data.session_id ?? this.id;
    this.running = { line, startedAt: performance.now(), seen: '' };
    return this.follow(this.running, data, seconds, context);
  }

  private async follow(running: Running, first: SessionState, wait: number, context: ToolContext): Promise<ToolResult> {
    const { workplace, settings } = this.sandbox;
    const limit = running.startedAt + (settings.maxCommandSeconds ?? Infinity) * 1000;
    const deadline = Math.min(limit, performance.now() + wait * 1000);
    let fresh = '';
    let state = first;
    for (;;) {
      const output = state.output ?? '';
      const added = output.startsWith(running.seen) ? output.slice(running.seen.length) : output;
      running.seen = output;
      fresh += added;
      workplace.terminal.print(added);
      if (state.status !== 'running' || context.signal.aborted || performance.now() >= deadline) break;
      await sleep(POLL_MS);
      state = await this.view();
    }
    const output = readable(fresh, this.sandbox);
    if (output !== '') context.output(output);
    if (state.status !== 'running') {
      this.running = undefined;
      const completed = state.status === 'completed';
      const code = state.returncode ?? state.exit_code ?? (completed ? 0 : 1);
      return commandResult(output, code, completed ? [] : [`The sandbox says: ${state.status}.`], context);
    }
    if (!context.signal.aborted && performance.now() < limit) return commandResult(output, STILL_RUNNING, [], context);
    await this.kill();
    const why = context.signal.aborted ? [] : ['It was ended because it reached the time limit for commands.'];
    return commandResult(output, INTERRUPTED, why, context);
  }

  private async view(): Promise<SessionState> {
    return (await this.sandbox.client.post('/v1/shell/view', { id: this.id }, sessionState)).data;
  }

  private async kill(): Promise<void> {
    const { id } = this;
    this.id = this.running = undefined;
    if (id) await this.sandbox.client.post('/v1/shell/kill', { id }, z.unknown());
  }
}
