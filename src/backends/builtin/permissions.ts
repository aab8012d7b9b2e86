import path from 'node:path';
import type { BuiltinOptions } from '../../config/builtin';
import type { McpServerDefinition } from '../../config/mcp';
import { UNKNOWN_COMMAND, type PermissionQuestion } from '../../permissions/action';
import { expandHome } from '../../system/paths';
import { quoteCommand } from '../../system/shell-line';

/** What the gate must allow before an agent may give these options to the built-in agent `name`. */
export function questionsAboutOptions(name: string, layers: BuiltinOptions[], folder: string): PermissionQuestion[] {
  // A model by name goes to its own provider. Anything else may name an address, a key, an interpreter or a folder.
  const risky = layers
    .flatMap(({ model, code, mcp, gui, snapshotDir }) => [
      typeof model === 'object' && model,
      code,
      mcp,
      gui,
      snapshotDir,
    ])
    .filter(Boolean);
  if (risky.length === 0) return [];
  const detail = JSON.stringify(risky);
  const hosts = layers.flatMap(({ mcp }) => mcp?.privateHosts ?? []);
  const needsConsent = hosts.length > 0 ? `It opens private hosts to LinkReader: ${hosts.join(', ')}.` : undefined;
  const start = (command: string, cwd = '.'): PermissionQuestion => ({
    title: `Start a program for the built-in agent "${name}"`,
    action: { kind: 'command', command, cwd: path.resolve(folder, expandHome(cwd)) },
    detail,
  });
  return [
    ...layers.flatMap(({ code, gui, mcp }) => [
      ...[code?.python, gui?.browser].flatMap((program) => (program ? start(`${quoteCommand([program])} "$@"`) : [])),
      ...Object.values(mcp?.servers ?? {}).flatMap((server) =>
        server.command === undefined ? [] : start(lineOf(server.command, server), server.cwd),
      ),
    ]),
    {
      title: `Set up the built-in agent "${name}"`,
      action: { kind: 'tool', name: `built-in agent with ${detail}`, needsConsent },
      detail,
    },
  ];
}

/** What a `${NAME}` or a file of variables makes of it is known only when it starts. */
function lineOf(command: string, { args = [], env = {}, envFile }: McpServerDefinition): string {
  const variables = Object.entries(env).map(([key, value]) => `${key}=${value}`);
  if (envFile !== undefined || [command, ...args].some((word) => word.includes('${'))) return UNKNOWN_COMMAND;
  return quoteCommand([...(variables.length > 0 ? ['env', ...variables] : []), command, ...args]);
}
