import * as vscode from 'vscode';
import { STATE_WORDS, type SetupCheck, type SetupReport } from '../../controller/setup/check';
import { Dismissed } from '../questions';
import { inert } from '../wording';
import { tick } from './walkthrough';

type Item = vscode.QuickPickItem & { check?: SetupCheck };

const HEADINGS = { agents: 'Agents', parts: 'Optional parts' };
const ICONS: Record<SetupCheck['state'], string> = { ready: 'check', 'sign-in': 'account', missing: 'circle-slash' };

/** The text for a missing model tells a terminal's user where to go, and here picking the row does that. */
function fixText({ text, command, url, setting }: NonNullable<SetupCheck['fix']>): string {
  if (setting === 'builtin.model') return 'Choose a model: an API key, a local server, or a model in VS Code.';
  return [text, command ?? url].filter(Boolean).join(' ');
}

function itemOf(check: SetupCheck): Item {
  const { name, state, detail, fix } = check;
  return {
    label: inert(name),
    description: inert(`${STATE_WORDS[state]} · ${detail}`),
    detail: fix && inert(fixText(fix)),
    iconPath: new vscode.ThemeIcon(ICONS[state]),
    check,
  };
}

function itemsOf(checks: SetupCheck[]): Item[] {
  return Object.entries(HEADINGS).flatMap(([group, label]) => [
    { label, kind: vscode.QuickPickItemKind.Separator },
    ...checks.filter((check) => check.group === group).map(itemOf),
  ]);
}

/** Lists what is ready and what is not, until the user picks a ready agent or something to fix. Closing it ends the checks. */
export async function showChecks(
  survey: (ask: boolean, signal: AbortSignal) => Promise<SetupReport>,
): Promise<SetupCheck> {
  const list = vscode.window.createQuickPick<Item>();
  const closed = new AbortController();
  Object.assign(list, { title: 'Cadre: Set-up', ignoreFocusOut: true, matchOnDescription: true, busy: true });
  list.keepScrollPosition = true;

  async function fill(ask: boolean): Promise<boolean> {
    const { ready, checks } = await survey(ask, closed.signal);
    const active = list.activeItems[0]?.check?.id;
    list.items = itemsOf(checks);
    if (active !== undefined) list.activeItems = list.items.filter(({ check }) => check?.id === active);
    return ready;
  }
  async function check(): Promise<void> {
    list.placeholder = 'Looking for agents…';
    await fill(false);
    list.placeholder = 'Asking each agent whether it is signed in…';
    const ready = await fill(true);
    list.busy = false;
    list.placeholder = ready
      ? 'Pick an agent to use it, or anything else to fix it'
      : 'Not ready yet. Pick what to fix';
    if (ready) tick('agent');
  }

  try {
    return await new Promise<SetupCheck>((resolve, reject) => {
      list.onDidHide(() => reject(new Dismissed()));
      list.onDidAccept(() => {
        const picked = list.selectedItems[0]?.check;
        if (picked && (picked.fix ?? picked.backend) !== undefined) resolve(picked);
      });
      list.show();
      check().catch(reject);
    });
  } finally {
    closed.abort();
    list.dispose();
  }
}
