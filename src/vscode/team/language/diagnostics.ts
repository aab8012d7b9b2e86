import * as vscode from 'vscode';
import type { Complaint } from '../../../config/document';
import { Disposables, type Disposable } from '../../../system/disposable';
import { isTeamDocument } from '../team-files';
import type { KnownBackends } from './known-backends';

const TYPING_PAUSE_MS = 250;

/** Marks in an open team file what would keep it from running. */
export class TeamDiagnostics implements Disposable {
  private readonly owned = new Disposables();
  private readonly collection = this.owned.add(vscode.languages.createDiagnosticCollection('cadre'));
  private readonly due = new Set<vscode.TextDocument>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly backends: KnownBackends) {
    const { workspace, window } = vscode;
    this.owned.add(workspace.onDidOpenTextDocument((document) => this.schedule([document])));
    this.owned.add(workspace.onDidChangeTextDocument(({ document }) => this.schedule([document])));
    this.owned.add(workspace.onDidCloseTextDocument(({ uri }) => this.collection.delete(uri)));
    // The user may come back from defining a backend.
    this.owned.add(window.onDidChangeActiveTextEditor((editor) => this.schedule(editor ? [editor.document] : [])));
    this.owned.add(backends.onDidChange(() => this.schedule(workspace.textDocuments)));
    this.schedule(workspace.textDocuments);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.owned.dispose();
  }

  private schedule(documents: readonly vscode.TextDocument[]): void {
    const teams = documents.filter(isTeamDocument);
    if (teams.length === 0) return;
    for (const document of teams) this.due.add(document);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.checkDue(), TYPING_PAUSE_MS);
  }

  private async checkDue(): Promise<void> {
    const { parseTeam } = await import('../../../config/team-file');
    for (const document of [...this.due].filter(({ isClosed }) => !isClosed)) {
      const { complaints } = parseTeam(document.getText(), this.backends.of(document.uri));
      const diagnostics = complaints.map((complaint) => diagnosticOf(document, complaint));
      // Setting them again redraws the Problems view, even under an open menu of quick fixes.
      const shown = this.collection.get(document.uri) ?? [];
      if (JSON.stringify(diagnostics) !== JSON.stringify(shown)) this.collection.set(document.uri, diagnostics);
    }
    this.due.clear();
  }
}

function diagnosticOf(document: vscode.TextDocument, { message, line = 1 }: Complaint): vscode.Diagnostic {
  const { range, firstNonWhitespaceCharacterIndex } = document.lineAt(Math.min(line, document.lineCount) - 1);
  const start = range.start.with({ character: firstNonWhitespaceCharacterIndex });
  const diagnostic = new vscode.Diagnostic(range.with({ start }), message, vscode.DiagnosticSeverity.Error);
  diagnostic.source = 'Cadre';
  return diagnostic;
}
