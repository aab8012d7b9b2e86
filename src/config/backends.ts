import { z } from 'zod';
import { builtinOptions } from './builtin';
import { backendSandbox } from './sandbox';

/** From the most lenient to the strictest. */
export const PERMISSION_MODES = ['auto-approve', 'sandbox', 'ask', 'reject'] as const;
export const permissionMode = z.enum(PERMISSION_MODES);
export type PermissionMode = z.infer<typeof permissionMode>;

export function isStricter(mode: PermissionMode, than: PermissionMode): boolean {
  return PERMISSION_MODES.indexOf(mode) > PERMISSION_MODES.indexOf(than);
}

const program = {
  command: z.string().min(1, 'it cannot be empty').describe('The program to start. No shell is involved.'),
  args: z.array(z.string()).optional().describe("The program's arguments."),
  env: z.record(z.string(), z.string()).optional().describe('Variables that are added to your environment.'),
  cwd: z.string().optional().describe("The folder in which the program starts, relative to the agent's folder."),
};

const permission = permissionMode.optional().describe('Replaces `permissions.default` for agents on this backend.');

export const acpDefinition = z.strictObject({
  kind: z.literal('acp'),
  ...program,
  permission,
  sandbox: backendSandbox.optional(),
});

export const processDefinition = z.strictObject({
  kind: z.literal('process'),
  ...program,
  input: z
    .enum(['stdin', 'argument', 'none'])
    .optional()
    .describe('How the program gets the prompt: on standard input (the default), as its last argument, or not at all.'),
});
export type ProcessDefinition = z.infer<typeof processDefinition>;

const terminalDefinition = z.strictObject({ kind: z.literal('terminal'), ...program, permission });
export type TerminalDefinition = z.infer<typeof terminalDefinition>;

const builtinDefinition = z.strictObject({ kind: z.literal('builtin'), ...builtinOptions.shape, permission });

export const backendDefinition = z.discriminatedUnion('kind', [
  acpDefinition,
  processDefinition,
  terminalDefinition,
  builtinDefinition,
]);
export type BackendDefinition = z.infer<typeof backendDefinition>;

export function permissionOf(definition: BackendDefinition | undefined): PermissionMode | undefined {
  return definition && 'permission' in definition ? definition.permission : undefined;
}
