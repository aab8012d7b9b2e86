// Stands in for the `vscode` module, with only what the code behind a page reaches. Import it before any of src/vscode.
import fs from 'node:fs/promises';
import Module from 'node:module';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { Emitter } from '../../../../src/system/emitter';
import { until } from '../../../support/until';

const requests: object[] = [];

/** Notes what a page asked of the editor, and does none of it. A question counts as dismissed. */
export async function record(request: object): Promise<undefined> {
  requests.push(JSON.parse(JSON.stringify(request)));
}

/** Waits for the oldest request that the test has not seen yet. */
export function nextRequest(): Promise<object> {
  return until('a request to the editor', () => requests.shift());
}

export function forgetRequests(): void {
  requests.length = 0;
}

export class Uri {
  constructor(private readonly href: string) {}

  static file = (file: string) => new Uri(pathToFileURL(file).href);
  static from = (parts: { scheme: string; path: string }) => new Uri(`${parts.scheme}:${parts.path}`);
  static joinPath = (base: Uri, ...parts: string[]) => Uri.file(path.join(base.fsPath, ...parts));

  get fsPath() {
    return fileURLToPath(this.href);
  }
  with = ({ fragment }: { fragment: string }) => new Uri(`${this.href}#${fragment}`);
  toString = () => this.href;
  toJSON = () => this.href;
}

export class EventEmitter<T = void> {
  private readonly emitter = new Emitter<T>();
  event = (listener: (value: T) => void) => this.emitter.on(listener);
  fire = (value: T) => this.emitter.emit(value);
  dispose() {}
}

class Range {
  constructor(readonly startLine: number) {}
}

class FileSystemError extends Error {}

const FileType = { File: 1, Directory: 2 };

async function stat({ fsPath }: Uri) {
  const stats = await fs.stat(fsPath).catch(() => Promise.reject(new FileSystemError(fsPath)));
  return { type: stats.isDirectory() ? FileType.Directory : FileType.File };
}

const vscode = {
  ...{ Uri, EventEmitter, Range, FileSystemError, FileType },
  ThemeIcon: class {},
  ViewColumn: { Beside: 'beside' },
  commands: { executeCommand: (command: string, ...args: unknown[]) => record({ command, args }) },
  env: { clipboard: { writeText: (text: string) => record({ copy: text }) } },
  workspace: { fs: { stat } },
  window: {
    state: { focused: true },
    onDidChangeWindowState: new EventEmitter().event,
    tabGroups: { all: [] },
    showTextDocument: (uri: Uri) => record({ showDocument: uri }),
    showInputBox: ({ prompt }: { prompt: string }) => record({ inputBox: prompt }),
    showWarningMessage: (message: string) => record({ warning: message }),
  },
};

// VS Code's extension host provides the module in the same way.
const loader = Module as unknown as { _load(name: string, ...rest: unknown[]): unknown };
const load = loader._load;
loader._load = (name, ...rest) => (name === 'vscode' ? vscode : load.call(Module, name, ...rest));
