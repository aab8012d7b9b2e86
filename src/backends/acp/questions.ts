import type { PermissionOption, RequestPermissionOutcome, ToolCall } from '@agentclientprotocol/sdk';
import path from 'node:path';
import { z } from 'zod';
import { UNKNOWN_COMMAND, type Action, type FileDiff, type PermissionQuestion } from '../../permissions/action';
import { quoteCommand } from '../../system/shell-line';
import { textOf } from '../tool-text';
import { AGENTS_SHELL, type Preset, type ShellCommand } from './preset';

const optionalText = z.string().optional().catch(undefined);
const commandInput = z.object({
  command: z.union([z.string().min(1), z.array(z.string()).min(1)]),
  args: z.array(z.string()).nullish(),
  cwd: optionalText,
  workdir: optionalText,
});
const pathInput = z.object({ path: optionalText, file_path: optionalText, filePath: optionalText });
const planInput = z.object({ plan: optionalText });

/** The exact shell line of a call, if the agent gave it. A title is prose, and never stands in for it. */
export function commandOf(call: ToolCall, preset: Preset): ShellCommand | undefined {
  if (call.kind !== 'execute') return undefined;
  if (preset.commandOf) return preset.commandOf(call);
  const input = commandInput.safeParse(call.rawInput).data;
  if (!input) return undefined;
  // Claude Code has a tool for each shell. Separate words are joined as Bash would have them.
  const isBash = call.name === 'Bash' || Array.isArray(input.command) || Boolean(input.args?.length);
  const shell = isBash ? undefined : call.name === 'PowerShell' ? 'powershell' : AGENTS_SHELL;
  return { line: shellLine(input.command, input.args ?? []), cwd: input.cwd ?? input.workdir, shell };
}

/** A `command` with no `args` is a shell line already. */
export function shellLine(command: string | string[], args: string[]): string {
  if (typeof command === 'string' && args.length === 0) return command;
  const words = [command, args].flat();
  const [program = '', flag = '', script] = words;
  const wrapped = words.length === 3 && /^(\/(usr\/)?bin\/)?(ba|z)?sh$/.test(program) && /^-l?c$/.test(flag);
  return wrapped && script ? script : quoteCommand(words);
}

export function questionFor(call: ToolCall, preset: Preset, cwd: string): PermissionQuestion {
  const own = preset.questionFor?.(call);
  if (own) return own;
  const diffs = diffsOf(call, cwd);
  const action = actionOf(call, diffs, preset, cwd);
  const detail = saysItAll(action) ? '' : detailOf(call);
  return { title: call.title || 'Use a tool', action, ...(diffs.length > 0 && { diffs }), ...(detail && { detail }) };
}

function actionOf(call: ToolCall, diffs: FileDiff[], preset: Preset, cwd: string): Action {
  if (call.kind === 'execute') {
    const { line = UNKNOWN_COMMAND, cwd: folder = '.', shell } = commandOf(call, preset) ?? {};
    return { kind: 'command', command: line, cwd: path.resolve(cwd, folder), ...(shell && { shell }) };
  }
  const paths = pathsOf(call, diffs, cwd);
  const edits = call.kind === 'edit' || call.kind === 'delete' || call.kind === 'move' || diffs.length > 0;
  if (edits) return { kind: 'edit', paths };
  if (call.kind === 'read' || (call.kind === 'search' && paths.length > 0)) return { kind: 'read', paths };
  return { kind: 'tool', name: call.name ?? call.title };
}

function saysItAll(action: Action): boolean {
  return action.kind === 'command' ? action.command !== UNKNOWN_COMMAND : 'paths' in action && action.paths.length > 0;
}

function diffsOf(call: ToolCall, cwd: string): FileDiff[] {
  return (call.content ?? [])
    .filter((content) => content.type === 'diff')
    .map(({ path: file, oldText, newText }) => ({
      path: path.resolve(cwd, file),
      ...(typeof oldText === 'string' && { oldText }),
      newText,
    }));
}

function pathsOf(call: ToolCall, diffs: FileDiff[], cwd: string): string[] {
  const shown = [...diffs, ...(call.locations ?? [])].map((place) => place.path);
  const input = pathInput.safeParse(call.rawInput).data;
  const named = [input?.path, input?.file_path, input?.filePath].filter((file) => file !== undefined);
  return [...new Set([...shown, ...named].map((file) => path.resolve(cwd, file)))];
}

function detailOf(call: ToolCall): string {
  const plan = call.kind === 'switch_mode' && (planInput.safeParse(call.rawInput).data?.plan ?? textOf(call));
  if (plan) return plan;
  const input = call.rawInput === undefined ? '{}' : JSON.stringify(call.rawInput, null, 2);
  return input === '{}' ? textOf(call) : input;
}

/** Cadre remembers "always" itself, so the agent hears "once" wherever it offers that. */
export function outcomeFor(allowed: boolean, options: PermissionOption[]): RequestPermissionOutcome {
  const kinds = allowed ? ['allow_once', 'allow_always'] : ['reject_once', 'reject_always'];
  const [option] = kinds.flatMap((kind) => options.filter((offered) => offered.kind === kind));
  return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
}
