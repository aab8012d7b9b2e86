import path from 'node:path';
import type { BackendDefinition } from '../config/backends';
import type { BuiltinOptions } from '../config/builtin';
import type { PermissionQuestion } from '../permissions/action';
import { quoteCommand } from '../system/shell-line';

// What depends on the kind of a backend's definition, before there is a backend to ask.

export function labelOf(definition: BackendDefinition): string {
  return definition.kind === 'builtin' ? 'builtin' : path.basename(definition.command);
}

/** A definition of the built-in agent, between two layers of its options. Any other stays as it is. */
export function withOptions(
  definition: BackendDefinition,
  under: BuiltinOptions,
  over: BuiltinOptions,
): BackendDefinition {
  return definition.kind === 'builtin' ? { ...under, ...definition, ...over } : definition;
}

/** Whether its prompt goes to a program that might run it. */
export function mayRunItsPrompt(definition: BackendDefinition): boolean {
  return definition.kind === 'terminal' || (definition.kind === 'process' && definition.input !== 'none');
}

/** The program that it starts, as the gate is to judge that. `input` is what it will be told. */
export function programOf(
  definition: BackendDefinition,
  cwd: string,
  input: string,
): Omit<PermissionQuestion, 'title'> | undefined {
  if (definition.kind === 'builtin') return undefined;
  const variables = Object.entries(definition.env ?? {}).map(([key, value]) => `${key}=${value}`);
  const line = quoteCommand([
    ...(variables.length > 0 ? ['env', ...variables] : []),
    definition.command,
    ...(definition.args ?? []),
  ]);
  const given = definition.kind === 'process' ? (definition.input ?? 'stdin') : 'none';
  return {
    action: { kind: 'command', command: given === 'argument' ? `${line} "$PROMPT"` : line, cwd },
    // A program may run what it reads, so whoever is asked sees that too.
    detail: given === 'none' ? undefined : `Its input:\n${input}`,
  };
}
