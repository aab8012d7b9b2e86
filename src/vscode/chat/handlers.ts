import * as vscode from 'vscode';
import type { AgentView } from '../../agents/view';
import { Refusal } from '../../operations/refusal';
import { dispatcher, workbenchHandlers, type Handlers, type WorkbenchContext } from '../pages/handlers';
import { isReplacedByNext } from '../wording';
import type { DiffDocuments } from './diff-documents';
import { findFiles } from './find-files';
import { params, type Calls } from './protocol';
import { restore } from './restore';
import type { EditorSelection } from './selection';

export interface CallContext extends WorkbenchContext {
  agent: AgentView;
  /** The agent, as operations address it. */
  name: string;
  diffs: DiffDocuments;
  selection: EditorSelection;
  showAgent: (key: number) => void;
}

/** For calls that the page makes without a click, where a refusal should not be shown as an error. */
async function unlessRefused<T, U>(call: Promise<T>, instead: (reason: string) => U): Promise<T | U> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof Refusal) return instead(error.message);
    throw error;
  }
}

/** A refusal means that the agent has been given the message again meanwhile. */
async function dropFailed({ folder, agent, name }: CallContext): Promise<void> {
  for (const id of agent.failedMail ?? [])
    await unlessRefused(folder.client.call('withdraw_mail', { name, id }), () => undefined);
}

const handlers: Handlers<Calls, CallContext> = {
  ...workbenchHandlers,
  async send({ text, attachments }, context) {
    const { folder, agent, name } = context;
    if (isReplacedByNext(agent.hold)) await dropFailed(context);
    return folder.client.call('send_input', { name, text, ...(attachments.length > 0 && { attachments }) });
  },
  dropFailed: (_params, context) => dropFailed(context),
  deliverNow: ({ id }, { folder, name }) => folder.client.call('deliver_now', { name, id }),
  storeImage: ({ data }, { folder, name }) => folder.client.call('store_image', { name, data }),
  readImage: ({ path }, { folder, name }) =>
    unlessRefused(folder.client.call('read_image', { name, path }), () => null),
  listCommands: (_params, { folder, name }) =>
    unlessRefused(
      folder.client.call('list_choices', { name }).then(({ commands }) => commands),
      (reason) => reason,
    ),
  search: ({ query }, { folder, name }) => folder.client.call('search_transcript', { name, query }),
  stop: (_params, { folder, name }) => folder.client.call('stop_agent', { name }),
  steer: ({ id }, { folder, name }) => folder.client.call('steer_agent', { name, id }),
  withdraw: ({ id }, { folder, name }) => folder.client.call('withdraw_mail', { name, id }),
  answer: (answer, { folder }) => folder.client.call('answer_request', answer),
  restore: ({ entry }, { folder, name }) => restore(folder.client, name, entry),
  readEarlier: ({ before }, { folder, name }) => folder.client.call('read_transcript', { name, before }),
  async command({ name }, { folder, agent }) {
    await vscode.commands.executeCommand(`cadre.${name}`, { folder: folder.uri.toString(), agent: agent.key });
  },
  async goalCommand({ name, id }, { folder }) {
    await vscode.commands.executeCommand(`cadre.${name}`, { kind: 'goal', folder: folder.uri.toString(), id });
  },
  async steerWorker({ key, to }, { folder }) {
    const name = `#${key}`;
    if (to === 'stop') await folder.client.call('stop_agent', { name });
    else if (folder.agents.get(key)?.hold)
      await vscode.commands.executeCommand('cadre.fixAgent', { folder: folder.uri.toString(), agent: key });
    else await folder.client.call('send_input', { name, text: 'Go on with your task.' });
  },
  showAgent({ key }, { folder, showAgent }) {
    if (!folder.agents.has(key)) throw new Error('That agent was dismissed, and its chat with it.');
    showAgent(key);
  },
  showRun: ({ id }, { folder }) =>
    vscode.commands.executeCommand('cadre.openRun', { folder: folder.uri.toString(), run: id }),
  openDiff: ({ diff, applied }, { agent, diffs, column }) => diffs.open(agent.workdir, diff, applied, column),
  findFiles: ({ query }, { agent }) => findFiles(agent.workdir, query),
  readSelection: (_params, { selection }) => selection.read(),
};

export const handleCall = dispatcher<Calls, CallContext>(params, handlers);
