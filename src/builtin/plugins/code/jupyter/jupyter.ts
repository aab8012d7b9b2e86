import { settlesWithin } from '../../../../system/abort';
import { Admission } from '../../../../system/admission';
import type { ToolContext, ToolResult } from '../../../tool';
import type { Workplace } from '../../../workplace';
import { requirePermission } from '../../consent';
import { OutputLog, withNote } from '../output-log';
import { opaqueQuestion } from '../questions';
import { cellSeconds, type CodeSettings } from '../settings';
import { pythonTitle, type PythonInput, type Runner } from '../tools';
import { Kernel } from './kernel';
import { Plots } from './plots';

/** One a second, before the kernel is ended. More than one, since a kernel ignores those that precede the cell's start. */
const INTERRUPTS = 3;
const STATE_LOST = 'Its variables are lost, and the next call starts a new one.';

/** `JupyterCI` on this machine. The kernel starts with the first cell. */
export class Jupyter implements Runner<PythonInput> {
  private readonly lock = new Admission();
  private kernel: Kernel | undefined;
  private disposed = false;

  constructor(
    private readonly workplace: Workplace,
    private readonly settings: CodeSettings,
    private readonly workdir: string,
  ) {}

  run({ code, timeout }: PythonInput, context: ToolContext): Promise<ToolResult> {
    const { workplace, settings } = this;
    const { signal } = context;
    return this.lock.run(async () => {
      await requirePermission(workplace, opaqueQuestion(pythonTitle(code), code, this.workdir), signal);
      const restart = this.kernel?.alive === false ? ['The kernel had died, so this ran in a new one.'] : [];
      const kernel = this.kernel?.alive ? this.kernel : await this.start(signal);

      const log = new OutputLog(workplace.stateDir, settings.maxOutputCharacters);
      const plots = new Plots();
      log.showOn(context);
      workplace.terminal.announce(`python\n${code.trim()}`);
      const listening = kernel.onMessage.on((message) => {
        if (message.kind === 'image') plots.add(message);
        if (message.kind !== 'text') return;
        log.add(message.text);
        workplace.terminal.print(message.text);
      });
      const { failed, notes } = await this.execute(kernel, code, cellSeconds(timeout, settings), signal);
      listening.dispose();

      const output = log.read();
      const all = [...restart, ...notes, ...plots.notes()];
      const text = all.length > 0 ? withNote(output, `[${all.join(' ')}]`) : output || '[No output.]';
      if (output !== '' && all.length > 0) context.output(text.slice(output.length));
      return { text, images: plots.images, isError: failed };
    }, signal);
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    await this.discard();
  }

  private async start(signal: AbortSignal): Promise<Kernel> {
    await this.discard();
    const kernel = await Kernel.start(this.workplace, this.workdir, this.settings.python);
    this.kernel = kernel;
    const ready = kernel.ready(this.disposed ? AbortSignal.abort() : signal);
    await ready.catch((error: unknown) => {
      this.kernel = undefined;
      throw error;
    });
    return kernel;
  }

  private async execute(
    kernel: Kernel,
    code: string,
    seconds: number,
    signal: AbortSignal,
  ): Promise<{ failed: boolean; notes: string[] }> {
    const outcome = kernel.execute(code);
    const notes: string[] = [];
    if (!(await settlesWithin(outcome, seconds * 1000, signal))) {
      notes.push(signal.aborted ? 'It was interrupted.' : `It was interrupted after ${seconds} seconds.`);
      if (!(await interrupt(kernel, outcome))) {
        await this.discard();
        return { failed: true, notes: [...notes, 'It did not stop, so the kernel was ended.', STATE_LOST] };
      }
    }
    const message = await outcome;
    if (message.kind === 'done') return { failed: message.failed || notes.length > 0, notes };
    await this.discard();
    return { failed: true, notes: [...notes, 'The kernel died.', STATE_LOST] };
  }

  private async discard(): Promise<void> {
    const { kernel } = this;
    this.kernel = undefined;
    await kernel?.end();
  }
}

/** Whether the cell stopped. */
async function interrupt(kernel: Kernel, outcome: Promise<unknown>): Promise<boolean> {
  for (let sent = 0; sent < INTERRUPTS; sent++) {
    kernel.interrupt();
    if (await settlesWithin(outcome, 1000)) return true;
  }
  return false;
}
