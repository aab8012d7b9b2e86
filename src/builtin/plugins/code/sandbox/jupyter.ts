import { z } from 'zod';
import { Admission } from '../../../../system/admission';
import type { ToolContext, ToolResult } from '../../../tool';
import { requirePermission } from '../../consent';
import { Plots } from '../jupyter/plots';
import { withNote } from '../output-log';
import { opaqueQuestion } from '../questions';
import { cellSeconds } from '../settings';
import { pythonTitle, type PythonInput, type Runner } from '../tools';
import { readable, type Sandbox } from './sandbox';

const execution = z.looseObject({ session_id: z.string().nullish() });

/** Outputs as a notebook stores them. */
const notebookOutputs = z.array(
  z.object({
    output_type: z.string(),
    text: z.string().nullish(),
    traceback: z.array(z.string()).nullish(),
    data: z.object({ 'text/plain': z.string().optional(), 'image/png': z.string().optional() }).nullish(),
  }),
);

/** `JupyterCI` in a sandbox, in one session. */
export class SandboxJupyter implements Runner<PythonInput> {
  private readonly lock = new Admission();
  private session: string | undefined;

  constructor(private readonly sandbox: Sandbox) {}

  run({ code, timeout }: PythonInput, { signal }: ToolContext): Promise<ToolResult> {
    const { client, workplace, settings } = this.sandbox;
    return this.lock.run(async () => {
      await requirePermission(workplace, opaqueQuestion(pythonTitle(code), code, workplace.cwd), signal);
      workplace.terminal.announce(`python\n${code.trim()}`);
      const seconds = Math.ceil(cellSeconds(timeout, settings));
      const body = { code, timeout: seconds, session_id: this.session, kernel_name: 'python3' };
      const { success, data } = await client.post('/v1/jupyter/execute', body, execution, { signal, seconds });
      this.session = data.session_id ?? this.session;

      const outputs = notebookOutputs.safeParse(data.outputs).data;
      const plots = new Plots();
      const texts = outputs?.map(({ text, traceback, data: shown }) => {
        if (!shown?.['image/png']) return text ?? withNote(traceback?.join('\n') ?? shown?.['text/plain'] ?? '', '');
        plots.add({ mimeType: 'image/png', data: shown['image/png'].replace(/\s/g, '') });
        return '';
      });
      const output = texts?.join('') ?? JSON.stringify(data);
      workplace.terminal.print(output);
      const status = typeof data.status === 'string' && data.status !== 'ok' ? [`Status: ${data.status}.`] : [];
      const notes = [...status, ...plots.notes()].map((note) => `[${note}]`).join('\n');
      const text = notes ? withNote(readable(output, this.sandbox), notes) : readable(output, this.sandbox);
      const raised = outputs?.some(({ output_type }) => output_type === 'error') ?? false;
      return { text: text || '[No output.]', images: plots.images, isError: !success || raised };
    }, signal);
  }
}
