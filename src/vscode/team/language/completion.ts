import * as vscode from 'vscode';
import type { Disposable } from '../../../system/disposable';
import { TEAM_DOCUMENTS } from '../team-files';
import type { KnownBackends } from './known-backends';
import type { Suggestion } from './suggestions';

const WORD = /[^\s"',:[\]{}#]+/;

const KINDS = {
  key: vscode.CompletionItemKind.Property,
  value: vscode.CompletionItemKind.EnumMember,
  name: vscode.CompletionItemKind.Reference,
};

/** A language server that has the schema already offers its keys, values and meanings. */
function hasLanguageServer({ languageId, uri }: vscode.TextDocument): boolean {
  if (languageId.startsWith('json')) return true;
  return uri.scheme === 'file' && vscode.extensions.getExtension('redhat.vscode-yaml') !== undefined;
}

function itemOf({ kind, label, insert, about, required }: Suggestion, range: vscode.Range, place: number) {
  const item = new vscode.CompletionItem(label, KINDS[kind]);
  item.insertText = insert;
  item.range = range;
  item.sortText = `${required ? 0 : 1}${String(place).padStart(6, '0')}`;
  // A name's description may be an agent's text, so it is not Markdown.
  item.documentation = kind === 'name' ? about : about && new vscode.MarkdownString(about);
  return item;
}

export function registerCompletion(backends: KnownBackends): Disposable {
  return vscode.Disposable.from(
    vscode.languages.registerCompletionItemProvider(TEAM_DOCUMENTS, {
      async provideCompletionItems(document, position) {
        const { suggestionsAt } = await import('./suggestions');
        const range = document.getWordRangeAtPosition(position, WORD) ?? new vscode.Range(position, position);
        const [start, end] = [document.offsetAt(range.start), document.offsetAt(range.end)];
        return suggestionsAt(document.getText(), start, end, backends.of(document.uri) ?? [])
          .filter(({ kind }) => kind === 'name' || !hasLanguageServer(document))
          .map((suggestion, place) => itemOf(suggestion, range, place));
      },
    }),
    vscode.languages.registerHoverProvider(TEAM_DOCUMENTS, {
      async provideHover(document, position) {
        const { meaningAt } = await import('./suggestions');
        const meaning = hasLanguageServer(document)
          ? undefined
          : meaningAt(document.getText(), document.offsetAt(position));
        return meaning === undefined ? undefined : new vscode.Hover(new vscode.MarkdownString(meaning));
      },
    }),
  );
}
