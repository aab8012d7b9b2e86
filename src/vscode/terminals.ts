import * as vscode from 'vscode';
import type { AgentView } from '../agents/view';
import { Disposables, type Disposable } from '../system/disposable';
import { messageOf } from '../system/errors';
import type { Folder } from './folder';
import type { Folders } from './folders';
import { fullTitleOf } from './wording';

const RESET = '\x1bc';

interface Display {
  folder: Folder;
  key: number;
  /** Absent once the user has closed it. It then comes back only when asked for. */
  terminal?: vscode.Terminal;
}

/** An integrated terminal for each agent that has run something. It appears in the list without taking focus. */
export class Terminals implements Disposable {
  private readonly disposables = new Disposables();
  private readonly displays = new Map<string, Display>();

  constructor(
    private readonly folders: Folders,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.disposables.add(folders.onDidChange(() => this.follow()));
    this.disposables.add(folders.onDidUpdate(() => this.follow()));
  }

  show(folder: Folder, agent: AgentView): void {
    (this.displays.get(idOf(folder, agent))?.terminal ?? this.create(folder, agent)).show();
  }

  dispose(): void {
    this.disposables.dispose();
    for (const { terminal } of this.displays.values()) terminal?.dispose();
  }

  private follow(): void {
    for (const [id, { folder, key, terminal }] of this.displays) {
      if (this.folders.get(folder.uri.toString()) === folder && folder.agents.has(key)) continue;
      this.displays.delete(id);
      terminal?.dispose();
    }
    for (const folder of this.folders.all) {
      for (const agent of folder.agents.values()) {
        if (agent.hasTerminal && !agent.killed && !this.displays.has(idOf(folder, agent))) this.create(folder, agent);
      }
    }
  }

  private create(folder: Folder, agent: AgentView): vscode.Terminal {
    const { client } = folder;
    const name = `#${agent.key}`;
    const display: Display = { folder, key: agent.key };
    const owned = new Disposables();
    const output = owned.add(new vscode.EventEmitter<string>());
    const report = (error: unknown): void => this.log.error(messageOf(error));
    const resize = ({ columns, rows }: vscode.TerminalDimensions): void => {
      client.call('resize_terminal', { name, columns, rows }).catch(report);
    };
    const pty: vscode.Pseudoterminal = {
      onDidWrite: output.event,
      // What is written before `open` is dropped.
      open(size) {
        if (size) resize(size);
        owned.add(
          client.subscribe('terminal', { agent: agent.key }, ({ kind, data }) => {
            const empty = '\x1b[2mThe commands that this agent runs appear here.\x1b[0m\r\n';
            output.fire(kind === 'snapshot' ? RESET + (data || empty) : data);
          }),
        );
      },
      close() {
        owned.dispose();
        display.terminal = undefined;
      },
      handleInput: (keys) => void client.call('type_in_terminal', { name, keys }).catch(report),
      setDimensions: resize,
    };
    const where = this.folders.all.length > 1 ? ` (${folder.name})` : '';
    const iconPath = new vscode.ThemeIcon('organization');
    display.terminal = vscode.window.createTerminal({
      name: `${folder.overview?.settings.terminal.namePrefix ?? ''}${fullTitleOf(folder.agents, agent)}${where}`,
      pty,
      iconPath,
      isTransient: true,
    });
    this.displays.set(idOf(folder, agent), display);
    return display.terminal;
  }
}

function idOf(folder: Folder, agent: AgentView): string {
  return `${folder.uri.toString()}#${agent.key}`;
}
