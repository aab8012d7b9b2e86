import { z } from 'zod';
import { seconds } from '../../../config/code';
import { oneLine } from '../../../system/excerpt';
import { defineTool, type Tool, type ToolContext, type ToolResult } from '../../tool';
import type { ShellName } from './prompt';

const bashInput = z.object({
  command: z
    .string()
    .describe('A command. While one is running: empty to read more, C-c to interrupt, or a line to type into it.'),
  timeout: seconds.optional().describe('Seconds to wait for it. It keeps running after that.'),
});

const pythonInput = z.object({
  code: z.string().describe('The Python code of one cell.'),
  timeout: seconds.optional().describe('Seconds until it is interrupted. Default: 30.'),
});

const editorInput = z.object({
  command: z.enum(['view', 'create', 'str_replace', 'insert', 'undo_edit']),
  path: z.string().trim().min(1).describe('The absolute path of the file, or for view also of a directory.'),
  file_text: z.string().optional().describe('For create: the whole content.'),
  old_str: z.string().optional().describe('For str_replace: text that occurs exactly once, whitespace included.'),
  new_str: z.string().optional().describe('For str_replace: its replacement; none deletes it. For insert: the lines.'),
  insert_line: z.int().min(0).optional().describe('For insert: the line to insert after. 0 is the top.'),
  view_range: z.array(z.int()).length(2).optional().describe('For view: first and last line, from 1. -1 is the end.'),
});

export type BashInput = z.infer<typeof bashInput>;
export type PythonInput = z.infer<typeof pythonInput>;
export type EditorInput = z.infer<typeof editorInput>;

/** Carries out one tool's calls, on this machine or in a sandbox. */
export interface Runner<Input> {
  run(input: Input, context: ToolContext): Promise<ToolResult>;
  dispose?(): Promise<void>;
}

export interface Runners {
  shell: Runner<BashInput>;
  python: Runner<PythonInput>;
  editor: Runner<EditorInput>;
}

export const INTERRUPT = 'C-c';
const TITLE_LENGTH = 200;
const VERBS = { view: 'View', create: 'Create', str_replace: 'Edit', insert: 'Edit', undo_edit: 'Undo an edit of' };

export function editorTitle({ command, path }: EditorInput): string {
  return `${VERBS[command]} ${path}`;
}

export function commandTitle(command: string): string {
  return oneLine(command, TITLE_LENGTH) || 'Read more output';
}

export function pythonTitle(code: string): string {
  return `Python: ${oneLine(code, TITLE_LENGTH)}`;
}

export function codeTools(shell: ShellName, runners: () => Runners): Tool[] {
  return [
    defineTool({
      name: 'execute_bash',
      description:
        `Run a ${shell} command in a terminal, and get its output and exit code. Exit code -1 means that it is still ` +
        'running: send an empty command to read more, or C-c to interrupt it.',
      parameters: bashInput,
      card: ({ command }) => ({ title: commandTitle(command), kind: 'execute' }),
      execute: (input, context) => runners().shell.run(input, context),
    }),
    defineTool({
      name: 'JupyterCI',
      description:
        'Run Python in a Jupyter kernel. Variables and imports last between calls. Plots come back as images.',
      parameters: pythonInput,
      card: ({ code }) => ({ title: pythonTitle(code), kind: 'execute' }),
      execute: (input, context) => runners().python.run(input, context),
    }),
    defineTool({
      name: 'str_replace_editor',
      description:
        'View and edit files. view: a file with line numbers, or a directory two levels deep. create: a new file. ' +
        "str_replace: replace one exact piece of text. insert: add lines. undo_edit: revert the file's last edit.",
      parameters: editorInput,
      card: (input) => ({
        title: editorTitle(input),
        kind: input.command === 'view' ? 'read' : 'edit',
        locations: [{ path: input.path, line: input.view_range?.[0] ?? input.insert_line }],
      }),
      execute: (input, context) => runners().editor.run(input, context),
    }),
  ];
}
