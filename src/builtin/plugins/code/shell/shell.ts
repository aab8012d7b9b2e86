import fs from 'node:fs/promises';
import { lineAction } from '../../../../permissions/action';
import { PRIVATE_DIR } from '../../../../store/layout';
import { settlesWithin } from '../../../../system/abort';
import { Admission } from '../../../../system/admission';
import { headAndTail } from '../../../../system/excerpt';
import { judgedLaunch } from '../../../../system/shell-line';
import type { ToolContext, ToolResult } from '../../../tool';
import type { Workplace } from '../../../workplace';
import { requirePermission } from '../../consent';
import { unattended } from '../environment';
import { OutputLog, withNote } from '../output-log';
import { opaqueQuestion } from '../questions';
import type { CodeSettings } from '../settings';
import { commandTitle, INTERRUPT, type BashInput, type Runner } from '../tools';
import { Carried } from './carried';
import { Command, CTRL_C } from './command';
import { SnapshotFiles } from './snapshot';
import { commandResult, NOTHING_RUNS, STILL_RUNNING } from './status';

/** These run nothing, so they need no permission. */
const KEYS = new Map([
  [INTERRUPT, CTRL_C],
  ['C-d', '\x04'],
]);

const MAX_UNREAD = 10;

/** A command whose end the model has not been told yet. */
interface Foreground {
  command: Command;
  /** Absent on Windows. */
  snapshots: SnapshotFiles | undefined;
  cwd: string;
}

/** `execute_bash` on this machine. Each command gets a new shell, which starts where the last one ended. */
export class Shell implements Runner<BashInput> {
  private readonly lock = new Admission();
  private readonly carried: Carried;
  /** Those that run, or have left something running. */
  private readonly commands = new Set<Command>();
  /** Those whose background jobs have ended, with output that the model has not read. */
  private unread: Command[] = [];
  private foreground: Foreground | undefined;
  private disposed = false;

  constructor(
    private readonly workplace: Workplace,
    private readonly settings: CodeSettings,
    private readonly workdir: string,
  ) {
    this.carried = new Carried(workdir, unattended(workplace.env));
  }

  run({ command, timeout = this.settings.waitSeconds }: BashInput, context: ToolContext): Promise<ToolResult> {
    return this.lock.run(async () => {
      if (this.foreground) return this.attend(this.foreground, command, timeout, context);
      if (command.trim() === '' || KEYS.has(command.trim())) return this.backgroundOutput();
      const notes = await this.judgeVariables(context.signal);
      const started = await this.start(command, context.signal);
      started.command.log.showOn(context);
      await settlesWithin(started.command.exited, timeout * 1000, context.signal);
      return this.report(started, notes, context);
    }, context.signal);
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    await Promise.all([...this.commands].map((command) => command.end()));
    await this.foreground?.snapshots?.remove();
  }

  private async judgeVariables(signal: AbortSignal): Promise<string[]> {
    const question = this.carried.question();
    if (!question) return [];
    const decision = await this.workplace.askPermission(question, signal);
    signal.throwIfAborted();
    const names = this.carried.settle(decision.allowed);
    return decision.allowed ? [] : [`It ran without the earlier changes to ${names.join(', ')}: ${decision.reason}`];
  }

  private async start(line: string, signal: AbortSignal): Promise<Foreground> {
    const { workplace, settings } = this;
    const { cwd, env } = this.carried;
    if (line.includes('\0')) throw new Error('A command cannot hold a NUL character.');
    if (!(await workplace.files.disk.stat(cwd))) {
      this.carried.cwd = this.workdir;
      throw new Error(`The command was not run: ${cwd} no longer exists. The next one starts in ${this.workdir}.`);
    }
    await requirePermission(workplace, { title: commandTitle(line), action: lineAction(line, cwd) }, signal);

    await fs.mkdir(workplace.stateDir, PRIVATE_DIR);
    const scratch = workplace.sandbox?.temporary ?? workplace.stateDir;
    const snapshots = process.platform === 'win32' ? undefined : new SnapshotFiles(scratch, workplace.files.disk);
    const launch = judgedLaunch((await snapshots?.wrap(line)) ?? line, { cwd, env });
    const log = new OutputLog(workplace.stateDir, settings.maxOutputCharacters);
    const maxSeconds = settings.maxCommandSeconds;
    const command = await Command.start(workplace.terminal, { line, launch, log, maxSeconds });
    this.commands.add(command);
    void command.released().then(() => {
      this.commands.delete(command);
      this.unread = [...this.unread, command].filter(({ log }) => log.hasUnread).slice(-MAX_UNREAD);
    });
    this.foreground = { command, snapshots, cwd };
    if (this.disposed) await this.dispose();
    return this.foreground;
  }

  private async attend(current: Foreground, text: string, seconds: number, context: ToolContext): Promise<ToolResult> {
    const { command } = current;
    const { signal } = context;
    const key = KEYS.get(text.trim());
    const isLine = !key && text.trim() !== '';
    const name = `"${commandTitle(command.line)}"`;
    if (isLine && command.code === undefined) {
      await requirePermission(this.workplace, opaqueQuestion(`Type into ${name}`, text, current.cwd), signal);
    }
    command.log.showOn(context);
    if (command.code !== undefined) {
      // The text may be an answer to a prompt, which must not run as a command.
      const note = `This is the end of ${name}. Your text was neither typed nor run; send it again to run it.`;
      return this.report(current, isLine ? [note] : [], context);
    }
    if (key || isLine) {
      command.type(key ?? `${text.replace(/\r?\n$/, '')}\r`);
      await command.untilQuiet(seconds, signal);
    } else {
      await settlesWithin(command.exited, seconds * 1000, signal);
    }
    return this.report(current, isLine ? [`Your text was typed into ${name}.`] : [], context);
  }

  private async report(current: Foreground, earlier: string[], context: ToolContext): Promise<ToolResult> {
    const { command, snapshots, cwd } = current;
    if (context.signal.aborted) await command.stop();
    const { code } = command;
    const output = command.log.read();
    if (code === undefined) return commandResult(output, STILL_RUNNING, earlier, context);

    this.foreground = undefined;
    const state = await snapshots?.collect();
    if (state) this.carried.take(command.line, state.before, state.after);
    const notes = [...earlier];
    if (command.overran) notes.push('It was ended because it reached the time limit for commands.');
    if (this.carried.cwd !== cwd) notes.push(`The directory is now ${this.carried.cwd}.`);
    return commandResult(output, code, notes, context);
  }

  private backgroundOutput(): ToolResult {
    const parts = [...this.unread, ...this.commands]
      .filter(({ log }) => log.hasUnread)
      .map(({ line, log }) => withNote(`[In the background, from "${commandTitle(line)}":]\n${log.read()}`, ''));
    return { text: withNote(headAndTail(parts.join(''), 2 * this.settings.maxOutputCharacters), `[${NOTHING_RUNS}]`) };
  }
}
