import * as vscode from 'vscode';
import type { ChatPanels } from '../chat/panels';
import { dispatcher, workbenchHandlers, type Handlers, type WorkbenchContext } from '../pages/handlers';
import { addEntry, deleteEntry, editEntry } from './memory';
import { openOutput } from './outputs';
import { params, type Calls } from './protocol';

export interface CallContext extends WorkbenchContext {
  run: string;
  chats: ChatPanels;
  showRun: (id: string) => void;
}

export const LISTED_RUNS = 100;

const handlers: Handlers<Calls, CallContext> = {
  ...workbenchHandlers,
  command: ({ name }, { folder, run, column }) =>
    vscode.commands.executeCommand(`cadre.${name}`, { folder: folder.uri.toString(), run, column }),
  retry: ({ task }, { folder, run }) => folder.client.call('retry_task', { run_id: run, task }),
  review: ({ change }, { folder }) =>
    vscode.commands.executeCommand('cadre.reviewChange', { folder: folder.uri.toString(), change }),
  async openChat({ key }, { folder, chats, column }) {
    if (!folder.agents.has(key)) throw new Error('That agent was dismissed, and its chat with it.');
    await chats.open(folder, key, { column });
  },
  openOutput: ({ task }, { folder, run, column }) => openOutput(folder, run, task, column),
  listRuns: async (_params, { folder }) => (await folder.client.call('list_runs', { limit: LISTED_RUNS })).runs,
  showRun: ({ id }, { showRun }) => showRun(id),
  listMemory: async (_params, { folder, run }) => (await folder.client.call('memory_list', { run_id: run })).entries,
  addMemory: (_params, context) => addEntry(context),
  editMemory: ({ key }, context) => editEntry(context, key, context.column),
  deleteMemory: ({ key }, context) => deleteEntry(context, key),
};

export const handleCall = dispatcher<Calls, CallContext>(params, handlers);
