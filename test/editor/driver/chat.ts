import type { Locator } from 'playwright-core';
import { until } from '../../support/until';
import type { Workspace } from '../../support/workspace';
import { startEditor, succeeds, type Editor } from './editor';

/** An editor on a scripted workspace, with the EA's chat open. */
export async function startChat(workspace: Workspace): Promise<Editor> {
  const editor = await startEditor({ workspace: workspace.folder, env: { CADRE_HOME: workspace.home } });
  try {
    await editor.runCommand('Cadre: Open Chat');
    await editor.chat.getByRole('textbox').waitFor();
  } catch (error) {
    await editor.stop();
    throw error;
  }
  return editor;
}

/** Waits until the chat's header gives this state, such as `Idle`. */
export function chatState(editor: Editor, state: string): Promise<void> {
  return editor.chat.getByRole('banner').getByText(state, { exact: true }).waitFor();
}

export function chatOf(editor: Editor, title: string): Promise<void> {
  return editor.chat.getByRole('heading', { level: 1, name: title, exact: true }).waitFor();
}

export async function promptFocused(editor: Editor): Promise<void> {
  const prompt = editor.chat.getByRole('textbox');
  await until('the prompt box to have the keyboard', () =>
    prompt.evaluate((box) => document.hasFocus() && document.activeElement === box),
  );
}

/** Clicks an answer on a permission card. A card that has just moved, or is partly hidden, ignores the click, and then gets another. */
export async function answerCard(card: Locator, answer: string): Promise<void> {
  const button = await card.getByRole('button', { name: answer }).and(card.locator(':enabled')).elementHandle();
  const isTaken = () => button.evaluate((it: HTMLButtonElement) => it.disabled || !it.isConnected);
  await until(`"${answer}" to be taken`, async () => {
    await succeeds(button.click({ timeout: 3000 }));
    return isTaken();
  });
}
