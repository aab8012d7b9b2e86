import * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';
import { oneLine } from '../../system/excerpt';
import { inert } from '../wording';
import { Problems } from './problems';

/** A quick fix on every error and warning. The Problems view lists quick fixes in its own menu. */
export function offerQuickFix(): Disposable {
  const { QuickFix } = vscode.CodeActionKind;
  const provider: vscode.CodeActionProvider = {
    provideCodeActions(document, _range, context) {
      const diagnostics = context.diagnostics.filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning);
      if (!vscode.workspace.isTrusted || !vscode.workspace.getWorkspaceFolder(document.uri)) return [];
      return diagnostics.map((diagnostic) => {
        const which = diagnostics.length > 1 ? `: ${inert(oneLine(diagnostic.message, 50))}` : '';
        const action = new vscode.CodeAction(`Fix with Cadre${which}`, QuickFix);
        action.diagnostics = [diagnostic];
        action.command = {
          title: action.title,
          command: 'cadre.addProblem',
          arguments: [new Problems(document, [diagnostic])],
        };
        return action;
      });
    },
  };
  return vscode.languages.registerCodeActionsProvider({ scheme: 'file' }, provider, {
    providedCodeActionKinds: [QuickFix],
  });
}
