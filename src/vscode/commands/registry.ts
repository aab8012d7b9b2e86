import * as vscode from 'vscode';
import type { OutputOf } from '../../controller/catalogue';
import { Refusal } from '../../operations/refusal';
import type { Folder } from '../folder';
import { during, unlessCancelled } from '../progress';
import { answered, consented } from '../questions';
import { inert } from '../wording';

type Listed = OutputOf<'list_registry_agents'>['agents'][number];

/** Has the user choose an agent of the ACP registry, adds it if need be, and gives the name of its backend. */
export async function addFromRegistry({ client }: Folder): Promise<string> {
  const { agents } = await unlessCancelled('Reading the ACP registry', client.call('list_registry_agents', {}));
  const items = agents.map((agent) => ({
    agent,
    label: inert(agent.name),
    description: [agent.version, stateOf(agent)].filter(Boolean).join(' · '),
    detail: inert(agent.description),
  }));
  const options = { placeHolder: 'Add which agent?', matchOnDetail: true };
  const { id, name, version, source, preset, is_added, repository } = (
    await answered(vscode.window.showQuickPick(items, options))
  ).agent;
  if (preset !== undefined) return preset;
  if (source === undefined) throw new Refusal(`${name} has no download for this machine.`);

  const verb = is_added ? 'Update' : 'Add';
  const detail = [
    `Cadre downloads ${source} and saves it as the backend "${id}"${is_added ? ', in place of its present command' : ''}.`,
    'It runs with your rights, outside the sandbox.',
    repository && `Its source is at ${repository}.`,
  ];
  const question = inert(`${verb} ${name} ${version}?`);
  await consented(() =>
    vscode.window.showInformationMessage(
      question,
      { modal: true, detail: inert(detail.filter(Boolean).join(' ')) },
      verb,
    ),
  );
  await during(inert(`Downloading ${name}`), () => client.call('add_registry_agent', { id, replace: is_added }));
  return id;
}

function stateOf({ preset, is_added, source }: Listed): string | undefined {
  if (preset !== undefined) return 'built in';
  return is_added ? 'added' : source === undefined ? 'not for this machine' : undefined;
}
