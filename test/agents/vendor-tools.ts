import { call, type Seen, type Step, type ToolStep, type Vendor } from './steps';

type Dialect = { shellTool: string } & { [S in ToolStep as S['kind']]: (step: S, seen: Seen) => Step[] };

const prefixed = (sign: string, text: string) => text.replace(/\n$/, '').replace(/^/gm, sign);
const patch = (body: string) => [call('apply_patch', { patch: `*** Begin Patch\n${body}\n*** End Patch\n` })];

const dialects: Record<Vendor, Dialect> = {
  claude: {
    shellTool: 'Bash',
    shell: ({ command }) => [call('Bash', { command, description: 'Run a command' })],
    write: ({ path, text }) => [call('Write', { file_path: path, content: text })],
    edit: ({ path, oldText, newText }) => [
      call('Read', { file_path: path }),
      call('Edit', { file_path: path, old_string: oldText, new_string: newText }),
    ],
    cadre: ({ tool, input }) => [call(`mcp__cadre__${tool}`, input)],
  },
  codex: {
    shellTool: 'exec_command',
    // Codex asks only about a command that leaves its sandbox, and refuses that request if it has none.
    shell: ({ command }, seen) => [
      call('exec_command', {
        cmd: command,
        yield_time_ms: 30_000,
        ...(codexMode(seen) !== 'danger-full-access' && {
          sandbox_permissions: 'require_escalated',
          justification: 'Run a command',
        }),
      }),
    ],
    write: ({ path, text }) => patch(`*** Add File: ${path}\n${prefixed('+', text)}`),
    edit: ({ path, oldText, newText }) =>
      patch(`*** Update File: ${path}\n@@\n${prefixed('-', oldText)}\n${prefixed('+', newText)}`),
    cadre: ({ tool, input }) => [call(`mcp__cadre.${tool}`, input)],
  },
  gemini: {
    shellTool: 'run_shell_command',
    shell: ({ command }) => [call('run_shell_command', { command, description: 'Run a command' })],
    write: ({ path, text }) => [call('write_file', { file_path: path, content: text })],
    edit: ({ path, oldText, newText }) => [
      call('replace', { file_path: path, instruction: 'Edit the file', old_string: oldText, new_string: newText }),
    ],
    cadre: ({ tool, input }) => [call(`mcp_cadre_${tool}`, input)],
  },
  opencode: {
    shellTool: 'bash',
    shell: ({ command }) => [call('bash', { command, description: 'Run a command' })],
    write: ({ path, text }) => [call('write', { filePath: path, content: text })],
    edit: ({ path, oldText, newText }) => [
      call('read', { filePath: path }),
      call('edit', { filePath: path, oldString: oldText, newString: newText }),
    ],
    cadre: ({ tool, input }) => [call(`cadre_${tool}`, input)],
  },
};

export const VENDORS: Vendor[] = ['claude', 'codex', 'gemini', 'opencode'];

/** Undefined for a side request, such as for a title, which offers no shell. */
export function vendorOffering(tools: string[]): Vendor | undefined {
  return VENDORS.find((vendor) => tools.includes(dialects[vendor].shellTool));
}

/** The mode of its own sandbox that Codex has last told the model of. */
export function codexMode({ system, conversation }: Seen): string | undefined {
  return (system + conversation).match(/(?<=`sandbox_mode` is `)[\w-]+/g)?.at(-1);
}

export function callsFor(step: ToolStep, seen: Seen): Step[] {
  const dialect = dialects[seen.vendor];
  switch (step.kind) {
    case 'shell':
      return dialect.shell(step, seen);
    case 'write':
      return dialect.write(step, seen);
    case 'edit':
      return dialect.edit(step, seen);
    case 'cadre':
      return dialect.cadre(step, seen);
  }
}
