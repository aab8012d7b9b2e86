import * as vscode from 'vscode';
import type { AgentView } from '../../agents/view';
import { Disposables, type Disposable } from '../../system/disposable';
import { addressIn, documentUri, folderAt, type DocumentAddress } from '../documents/addresses';
import { registerVirtualFiles } from '../documents/virtual-files';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { moment } from '../wording';

const KINDS = {
  prompt: { scheme: 'cadre-prompt', file: 'Prompt.md' },
  log: { scheme: 'cadre-actions', file: 'Action Log.txt' },
  notes: { scheme: 'cadre-notes', file: 'Notes.md' },
};

/** An EA's prompt, action log and notes, in real editors. An address's `key` is that of the EA's agent. */
export class EaDocuments implements Disposable {
  private readonly owned = new Disposables();
  private readonly changed = this.owned.add(new vscode.EventEmitter<vscode.Uri>());
  /** Notes carry no time, and the editor needs one to notice that a save would overwrite what the EA wrote since. */
  private readonly seenNotes = new Map<string, { text: string; at: number }>();

  constructor(private readonly folders: Folders) {
    this.provide(KINDS.prompt.scheme, async ({ folder, key = '' }) => {
      return (await folderAt(folders, folder).client.call('get_prompt', { name: `#${key}` })).prompt;
    });
    this.provide(KINDS.log.scheme, (address) => actionLog(this.whileActive(address)));
    this.owned.add(
      registerVirtualFiles(KINDS.notes.scheme, {
        read: (address) => this.readNotes(address),
        write: (address, notes) => this.whileActive(address).client.call('write_notes', { notes }),
      }),
    );
  }

  async show(kind: keyof typeof KINDS, { folder, agent }: { folder: Folder; agent: AgentView }): Promise<void> {
    const { scheme, file } = KINDS[kind];
    const uri = documentUri(scheme, `${agent.title ?? 'EA'} ${file}`, {
      folder: folder.uri.toString(),
      key: String(agent.key),
    });
    // The editor would otherwise show what it read the last time.
    if (kind !== 'notes') this.changed.fire(uri);
    await vscode.window.showTextDocument(uri);
  }

  dispose(): void {
    this.owned.dispose();
  }

  private provide(scheme: string, read: (address: DocumentAddress) => Promise<string>): void {
    const onDidChange: vscode.Event<vscode.Uri> = (listener) =>
      this.changed.event((uri) => {
        if (uri.scheme === scheme) listener(uri);
      });
    const provideTextDocumentContent = (uri: vscode.Uri) => read(addressIn(uri));
    this.owned.add(
      vscode.workspace.registerTextDocumentContentProvider(scheme, { onDidChange, provideTextDocumentContent }),
    );
  }

  private async readNotes(address: DocumentAddress): Promise<{ text: string; at: number }> {
    // After a reload the editor asks for a restored tab before the folder has its first snapshot.
    await folderAt(this.folders, address.folder).ready();
    const { notes } = await this.whileActive(address).client.call('read_notes', {});
    const id = JSON.stringify(address);
    const seen = this.seenNotes.get(id);
    const current = seen?.text === notes ? seen : { text: notes, at: Date.now() };
    this.seenNotes.set(id, current);
    return current;
  }

  /** These operations mean the active EA, so a tab that stayed open across a switch must not use them. */
  private whileActive({ folder: uri, key }: DocumentAddress): Folder {
    const folder = folderAt(this.folders, uri);
    if (String(folder.ea()?.key) !== key)
      throw new Error('This belongs to an EA that is not the active one. Switch to it first.');
    return folder;
  }
}

async function actionLog({ client }: Folder): Promise<string> {
  const { entries } = await client.call('read_action_log', {});
  const paragraphs = entries.map(({ timestamp, agent_name, action, justification }) => {
    const text = `${moment(new Date(timestamp).getTime())}  ${agent_name}: ${action}\n${justification}`;
    return `${text.replaceAll('\n', '\n    ')}\n`;
  });
  return paragraphs.join('\n') || 'No agent has logged an action yet.\n';
}
