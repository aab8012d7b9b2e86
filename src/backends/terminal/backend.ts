import path from 'node:path';
import type { TerminalDefinition } from '../../config/backends';
import type { Launch } from '../../system/child';
import { findProgram } from '../../system/find-program';
import { expandHome } from '../../system/paths';
import { quoteCommand, quoteForShell, shellLaunch } from '../../system/shell-line';
import type { Backend } from '../contract';
import { screenProject } from '../project/screening';
import { assistantNamed, projectConfigOf } from './assistants';
import { TerminalConversation } from './conversation';
import { Session } from './session';

type Where = Pick<Launch, 'cwd' | 'env'>;

interface Program {
  /** For the head of its terminal. */
  line: string;
  /** Its command, or nothing for a list or a pipeline. */
  name: string;
  /** `flags` go before the user's own arguments. */
  launch(where: Where, flags: string[]): Launch;
}

/** A shell line that is one command: up to the end of the program's name, that name, and its arguments. */
const SIMPLE_COMMAND =
  /^(\s*(?:\w+=[\w@%+=:,./~-]*[ \t]+)*([\w@+:./\\~-]+))((?:[ \t](?:[^;&|<>()`'"\\\n]|'[^']*'|"[^"`(\\]*")*)?)$/;

/** An interactive program on a pty, into which mail is typed. */
export function terminalBackend(label: string, definition: Omit<TerminalDefinition, 'kind'>): Backend {
  const { command, args = [], env, cwd = '.' } = definition;
  return backendOf(label, {
    line: quoteCommand([command, ...args]),
    name: command,
    launch: (where, flags) => ({
      command: expandHome(command),
      args: [...flags, ...args],
      cwd: path.resolve(where.cwd, expandHome(cwd)),
      env: { ...where.env, ...env },
    }),
  });
}

/** The same for a shell line. In a list or a pipeline anything might read the keys, so that is never an assistant. */
export function terminalBackendFor(commandLine: string): Backend {
  const [, head = '', name = '', rest = ''] = SIMPLE_COMMAND.exec(commandLine.trim()) ?? [];
  return backendOf(name ? path.basename(name) : 'Terminal', {
    line: commandLine,
    name,
    launch: (where, flags) =>
      shellLaunch(flags.length > 0 ? `${head} ${quoteForShell(flags)}${rest}` : commandLine, where),
  });
}

function backendOf(label: string, program: Program): Backend {
  const { line, name } = program;
  const assistant = assistantNamed(name);
  return {
    label,
    typesInto: assistant ? 'assistant' : 'program',
    async detect(where) {
      const launch = program.launch(where, []);
      return (await findProgram(launch.command, launch))
        ? { available: true, installed: true, command: line }
        : { available: false, reason: `"${launch.command}" was not found.` };
    },
    async open(given) {
      const { cwd, env: own } = program.launch(given, []);
      const screening = await screenProject(label, projectConfigOf(name), { ...given, cwd, env: own });
      const wiring = await assistant?.wire(screening);
      const context = { ...given, systemPrompt: screening.context.systemPrompt };
      const model = assistant && context.model ? ['--model', context.model] : [];
      const launch = program.launch(context, [...(wiring?.flags ?? []), ...model]);
      // The screen is an xterm's, whichever terminal Cadre itself was started from.
      const env = { ...launch.env, ...wiring?.env, TERM: 'xterm-256color' };
      const session = await Session.start(context, line, { ...launch, env });
      return new TerminalConversation(label, context, session, assistant);
    },
  };
}
