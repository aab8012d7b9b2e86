import * as vscode from 'vscode';
import type { z } from 'zod';
import type { Folder } from '../folder';
import { isFile, openFile } from './files';
import type { CallTable, PageCall, WorkbenchCalls } from './protocol';

export type Handlers<Calls extends CallTable, Context> = {
  [M in keyof Calls]: (
    params: Calls[M]['params'],
    context: Context,
  ) => Calls[M]['result'] | Thenable<Calls[M]['result']>;
};

export interface WorkbenchContext {
  folder: Folder;
  /** What relative paths start from. */
  workdir: string;
  /** Where an editor opens without covering the page. */
  column: vscode.ViewColumn;
}

export const workbenchHandlers: Handlers<WorkbenchCalls, WorkbenchContext> = {
  openFile: ({ path, line }, { workdir, column }) => openFile(workdir, path, line, column),
  isFile: ({ path }, { folder, workdir }) => isFile(workdir, path, folder.uri.fsPath),
  copy: ({ text }) => vscode.env.clipboard.writeText(text),
};

/** Gives the function that checks a page's call and runs its handler. */
export function dispatcher<Calls extends CallTable, Context>(
  schemas: { [M in keyof Calls]: z.ZodType<Calls[M]['params']> },
  handlers: Handlers<Calls, Context>,
): (call: PageCall, context: Context) => Promise<unknown> {
  return async ({ method, params }, context) => {
    if (!Object.hasOwn(handlers, method)) throw new Error(`This page cannot call "${method}".`);
    const known: keyof Calls = method;
    return await handlers[known](schemas[known].parse(params), context);
  };
}
