import path from 'node:path';
import { inside } from '../../builtin/workplace';
import type { ProcessDefinition } from '../../config/backends';
import { fedCommand } from '../../permissions/fed-command';
import { oneLine } from '../../system/excerpt';
import { findProgram } from '../../system/find-program';
import { expandHome } from '../../system/paths';
import { quoteCommand } from '../../system/shell-line';
import type { Backend } from '../contract';
import { ProcessConversation, type Program } from './conversation';

/** A plain command: a new process for each prompt, whose standard output is the answer. */
export function processBackend(label: string, definition: Omit<ProcessDefinition, 'kind'>): Backend {
  const { command, args = [], env, cwd = '.', input = 'stdin' } = definition;
  const program = (where: Pick<Program, 'cwd' | 'env'>): Program => ({
    command: expandHome(command),
    args,
    cwd: path.resolve(where.cwd, expandHome(cwd)),
    env: { ...where.env, ...env },
    input,
  });
  const line = oneLine(quoteCommand([command, ...args]), 120);
  return {
    label,
    caveat: `A program, not a model. It runs \`${line}\` ${input === 'none' ? 'and does not read its task' : 'on its task'}.`,
    runsCommand: true,
    ignoresPrompt: input === 'none',
    lineFor: (prompt) => fedCommand(definition, prompt),
    async detect(where) {
      const found = await findProgram(expandHome(command), program(where));
      return found
        ? { available: true, installed: true, command: quoteCommand([found, ...args]) }
        : { available: false, reason: `"${command}" was not found.` };
    },
    needsInSandbox: () => Promise.resolve({ cache: 'commands', programs: [expandHome(command), ...args] }),
    open(outside) {
      const context = inside(outside);
      return Promise.resolve(new ProcessConversation(program(context), context));
    },
  };
}
