import * as vscode from 'vscode';
import { Refusal } from '../../operations/refusal';
import type { Disposable } from '../../system/disposable';
import { addressIn, documentUri, folderAt } from '../documents/addresses';
import { registerVirtualFiles } from '../documents/virtual-files';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { PLAN_SCHEME } from './schemes';

interface Plan {
  uri: vscode.Uri;
  /** The team's. */
  name: string;
  /** As the coordinator wrote it. */
  original: string;
  /** As last saved. */
  text: string;
  at: number;
}

/** Runs' plans as documents that can be edited. A saved one is kept in `storage`, outside the repository, until it is run. */
export class Plans implements Disposable {
  private readonly files: Disposable;
  private readonly known = new Map<string, Plan>();

  constructor(
    folders: Folders,
    private readonly storage: vscode.Uri,
  ) {
    this.files = registerVirtualFiles(PLAN_SCHEME, {
      read: ({ folder, run = '' }) => this.load(folderAt(folders, folder), run),
      write: async ({ folder, run = '' }, text) => {
        const plan = await this.load(folderAt(folders, folder), run);
        await vscode.workspace.fs.writeFile(this.fileOf(run), Buffer.from(text));
        Object.assign(plan, { text, at: Date.now() });
      },
    });
  }

  async edit(folder: Folder, run: string, viewColumn?: vscode.ViewColumn): Promise<void> {
    const { uri } = await this.load(folder, run);
    await vscode.window.showTextDocument(uri, { viewColumn, preview: false });
  }

  /** With the user's edits, saved or not. */
  async current(folder: Folder, run: string): Promise<{ name: string; text: string; edited: boolean }> {
    const plan = await this.load(folder, run);
    // A document outlives its tab, so only unsaved text in it counts.
    const document = documentOf(run);
    const text = document?.isDirty ? document.getText() : plan.text;
    return { name: plan.name, text, edited: text !== plan.original };
  }

  /** Closes its editors, without a question about unsaved changes. */
  async close(run: string): Promise<void> {
    await documentOf(run)?.save();
    const { tabGroups } = vscode.window;
    const tabs = tabGroups.all.flatMap((group) => group.tabs);
    await tabGroups.close(tabs.filter(({ input }) => input instanceof vscode.TabInputText && isPlanOf(run, input.uri)));
    this.known.delete(run);
    await unlessMissing(vscode.workspace.fs.delete(this.fileOf(run)));
  }

  dispose(): void {
    this.files.dispose();
  }

  private async load(folder: Folder, run: string): Promise<Plan> {
    const known = this.known.get(run);
    if (known) return known;
    const { plan: text } = await folder.client.call('get_run', { run_id: run });
    if (text === undefined) throw new Refusal(`Run ${run} has no plan that waits to be run.`);
    const { parseTeam } = await import('../../config/team-file');
    const name = parseTeam(text).value?.name ?? 'team';
    const uri = documentUri(PLAN_SCHEME, `${name}.plan.yaml`, { folder: folder.uri.toString(), run });
    const saved = await unlessMissing(vscode.workspace.fs.readFile(this.fileOf(run)));
    const { decodeText } = await import('../../system/text');
    const edited = saved && decodeText(saved, this.fileOf(run).fsPath);
    const plan = this.known.get(run) ?? { uri, name, original: text, text: edited ?? text, at: Date.now() };
    this.known.set(run, plan);
    return plan;
  }

  private fileOf(run: string): vscode.Uri {
    return vscode.Uri.joinPath(this.storage, 'plans', `${run}.yaml`);
  }
}

async function unlessMissing<T>(access: Thenable<T>): Promise<T | undefined> {
  try {
    return await access;
  } catch (error) {
    if (error instanceof vscode.FileSystemError && error.code === 'FileNotFound') return undefined;
    throw error;
  }
}

function isPlanOf(run: string, uri: vscode.Uri): boolean {
  return uri.scheme === PLAN_SCHEME && addressIn(uri).run === run;
}

function documentOf(run: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(({ uri }) => isPlanOf(run, uri));
}
