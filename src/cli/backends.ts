import type { Command } from 'commander';
import type { OutputOf } from '../controller/catalogue';
import { oneLine } from '../system/excerpt';
import { finish } from './command';
import { callAndShow } from './operations';
import { table } from './output';

export function addBackendCommands(program: Command): void {
  const backends = program.command('backends').description('add agents from the ACP registry');
  backends
    .command('search')
    .description("list the registry's agents, or those that mention a word")
    .argument('[word]', 'a word to search for')
    .action((word: string | undefined) =>
      finish(backends, (flags) => callAndShow(flags, 'list_registry_agents', { word }, registryText)),
    );
  backends
    .command('add')
    .description('download an agent from the registry, and save it in your settings as a backend')
    .argument('<id>', "the agent's id in the registry")
    .option('--replace', 'update a backend that was added before')
    .action((id: string, { replace }: { replace?: true }) =>
      finish(backends, (flags) => callAndShow(flags, 'add_registry_agent', { id, replace }, addedText)),
    );
}

function registryText({ agents }: OutputOf<'list_registry_agents'>): string {
  if (agents.length === 0) return 'The registry has no such agent.';
  const rows = agents.map(({ id, version, description, source, preset, is_added }) => [
    id,
    version,
    preset ? `built in as ${preset}` : is_added ? 'added' : source ? '' : 'not for this machine',
    oneLine(description, 70),
  ]);
  return `${table([['ID', 'VERSION', 'HERE', 'DESCRIPTION'], ...rows])}\n\nTo add one: cadre backends add ID`;
}

function addedText({ name, version, backend, command, file }: OutputOf<'add_registry_agent'>): string {
  return [
    `Added ${name} ${version} to ${file} as the backend "${backend}". It runs: ${command}`,
    `Name it in agent.default or in a team file, or try it: cadre spawn NAME TASK --backend ${backend}`,
  ].join('\n');
}
