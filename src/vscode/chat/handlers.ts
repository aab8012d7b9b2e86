import * as vscode from 'vscode';
import type { AgentView } from '../../org/view';
import type { Folder } from '../folders';
import type { DiffDocuments } from './diff-documents';
import { findFiles, isFile, openFile } from './files';
import { paramSchemas, type Method, type Params, type Results } from './protocol';
import type { EditorSelection } from './selection';

export interface CallContext {
  folder: Folder;
  agent: AgentView;
  /** The agent, as operations address it. */
  name: string;
  /** Where an editor opens without covering the chat. */
  column: vscode.ViewColumn;
  diffs: DiffDocuments;
  selection: EditorSelection;
  showAgent: (key: number) => void;
}

type Handler<M extends Method> = (params: Params[M], context: CallContext) => Results[M] | Thenable<Results[M]>;

const handlers: { [M in Method]: Handler<M> } = {
  send: ({ text, attachments }, { folder, name }) =>
    folder.client.call('send_input', { name, text, ...(attachments.length > 0 && { attachments }) }),
  stop: (_params, { folder, name }) => folder.client.call('stop_agent', { name }),
  withdraw: ({ id }, { folder, name }) => folder.client.call('withdraw_mail', { name, id }),
  answer: (answer, { folder }) => folder.client.call('answer_request', answer),
  readEarlier: ({ before }, { folder, name }) => folder.client.call('read_transcript', { name, before }),
  async command({ name }, { folder, agent }) {
    await vscode.commands.executeCommand(`cadre.${name}`, { folder: folder.uri.toString(), agent: agent.key });
  },
  showAgent({ key }, { folder, showAgent }) {
    if (!folder.agents.has(key)) throw new Error('That agent was dismissed, and its chat with it.');
    showAgent(key);
  },
  openFile: ({ path, line }, { agent, column }) => openFile(agent.workdir, path, line, column),
  openDiff: ({ diff, applied }, { agent, diffs, column }) => diffs.open(agent.workdir, diff, applied, column),
  isFile: ({ path }, { folder, agent }) => isFile(agent.workdir, path, folder.uri.fsPath),
  findFiles: ({ query }, { agent }) => findFiles(agent.workdir, query),
  readSelection: (_params, { selection }) => selection.read(),
  copy: ({ text }) => vscode.env.clipboard.writeText(text),
};

export async function handleCall<M extends Method>(
  method: M,
  params: unknown,
  context: CallContext,
): Promise<Results[M]> {
  return handlers[method](paramSchemas[method].parse(params), context);
}
