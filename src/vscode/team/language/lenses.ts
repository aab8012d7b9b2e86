import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../../system/disposable';
import { addressIn } from '../../documents/addresses';
import type { Folders } from '../../folders';
import { PLAN_SCHEME } from '../schemes';
import { TEAM_DOCUMENTS } from '../team-files';

/** The actions above a team file's first line. */
export class TeamLenses implements vscode.CodeLensProvider, Disposable {
  private readonly owned = new Disposables();
  private readonly changed = this.owned.add(new vscode.EventEmitter<void>());
  private awaitingApproval = '';
  readonly onDidChangeCodeLenses = this.changed.event;

  constructor(private readonly folders: Folders) {
    this.owned.add(vscode.languages.registerCodeLensProvider(TEAM_DOCUMENTS, this));
    this.owned.add(folders.onDidUpdate(() => this.follow()));
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const lens = (title: string, command: string, argument: unknown) =>
      new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), { title, command: `cadre.${command}`, arguments: [argument] });
    const { uri } = document;
    if (uri.scheme !== PLAN_SCHEME) {
      const { WrittenDocument } = await import('../../../config/document');
      const planned = WrittenDocument.parse(document.getText()).lacks('tasks');
      return [
        lens('$(play) Run', 'runTeam', uri),
        ...(planned ? [lens('Plan only', 'planTeam', uri)] : []),
        lens('Schedule…', 'scheduleRun', uri),
      ];
    }
    const address = addressIn(uri);
    const waits = this.folders.get(address.folder)?.runs.get(address.run ?? '')?.phase === 'approval';
    return [
      waits ? lens('$(check) Approve and Run', 'approvePlan', uri) : lens('$(play) Run', 'runPlan', uri),
      lens('Save as Team File…', 'savePlan', uri),
    ];
  }

  dispose(): void {
    this.owned.dispose();
  }

  private follow(): void {
    const runs = this.folders.all.flatMap((folder) => [...folder.runs.values()]);
    const ids = runs.flatMap(({ id, phase }) => (phase === 'approval' ? id : [])).join();
    if (ids !== this.awaitingApproval) this.changed.fire();
    this.awaitingApproval = ids;
  }
}
