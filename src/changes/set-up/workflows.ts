import path from 'node:path';
import { readYaml, Unreadable } from '../../config/yaml';
import { isRecord } from '../../system/json';
import type { Project } from './project';

export const WORKFLOW =
  /^(?:\.(?:github|gitea|forgejo)\/workflows\/[^/]+|\.gitlab-ci|\.circleci\/config|\.travis|azure-pipelines)\.ya?ml$/;

/** In the name of a workflow, a job or a step, or in a command. */
const SHIPS = /publish|deploy|release|upload|\bpush\b/i;
/** With these a test command runs no test, runs only a share of them, or rewrites what they expect. */
const WEAKENS =
  /\s(?:-u|--update\S*|--snapshot-update|--no-run|--collect-only|--list\S*|--shard\S*|--help|--version|-DskipTests\S*|-Dmaven\.test\.\S+|-x \S*test)(?:\s|$)/;
/** Nothing that a shell or CI would expand, redirect or join, so the command does only what its words say. */
const PLAIN_COMMAND = /^(?:[\w@%+=:,./ -]|'[\w@%+=:,./ -]*'|"[\w@%+=:,./ -]*")+$/;
const SCRIPT_KEYS = ['run', 'script', 'command'];

/** The plain commands of a workflow, without any that is part of publishing or deploying. */
export function commandsOf(file: string, text: string): Project['ci'] {
  const found: Project['ci'] = [];

  function visit(key: string, value: unknown, folder: string): void {
    if (SHIPS.test(key) || key === 'env' || key === 'with') return;
    const items: unknown[] = Array.isArray(value) ? value : [value];
    const script = SCRIPT_KEYS.includes(key) ? items.filter((item) => typeof item === 'string').join('\n') : '';
    for (const line of commandsIn(script)) found.push({ line, folder, source: file });
    for (const item of items.filter(isRecord)) {
      if (typeof item.name === 'string' && SHIPS.test(item.name)) continue;
      for (const [name, inner] of Object.entries(item)) visit(name, inner, folderOf(item) ?? folder);
    }
  }

  try {
    visit(path.posix.basename(file), readYaml(text), '');
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
  }
  return found;
}

function folderOf(step: Record<string, unknown>): string | undefined {
  const { run } = isRecord(step.defaults) ? step.defaults : {};
  const folder = step['working-directory'] ?? (isRecord(run) ? run['working-directory'] : undefined);
  return typeof folder === 'string' ? path.posix.normalize(folder).replace(/^\.?\/?$|\/$/, '') : undefined;
}

function commandsIn(script: string): string[] {
  const commands = script
    .replace(/\\\n/g, ' ')
    .split(/\n|&&/)
    .map((command) =>
      command
        .replace(/(?:^|\s)#.*/, '')
        .trim()
        .replace(/\s+/g, ' '),
    );
  // What follows a `cd` runs somewhere else.
  const moved = commands.findIndex((command) => /^(?:cd|pushd) /.test(command));
  return commands
    .slice(0, moved === -1 ? undefined : moved)
    .filter((command) => PLAIN_COMMAND.test(command) && !SHIPS.test(command) && !WEAKENS.test(command));
}
