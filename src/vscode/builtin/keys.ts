import * as vscode from 'vscode';
import { originOf, secretNameFor } from '../../builtin/models/connect';
import { answered } from '../questions';

export async function askAddress(value: string): Promise<string> {
  const address = await answered(
    vscode.window.showInputBox({
      prompt: "The server's address",
      value,
      ignoreFocusOut: true,
      validateInput: (text) =>
        originOf(text.trim()) ? undefined : 'Give an address that starts with http:// or https://.',
    }),
  );
  return address.trim();
}

const IF_EMPTY = {
  remove: 'Leave it empty to remove a stored key.',
  keep: 'Leave it empty if the server needs none, or to keep the key that you have.',
};

/** Stores the key for that origin alone. */
export async function askKey(
  secrets: vscode.SecretStorage,
  address: string,
  ifEmpty: keyof typeof IF_EMPTY = 'remove',
): Promise<void> {
  const typed = await answered(
    vscode.window.showInputBox({
      prompt: `The API key for ${new URL(address).origin}. It is sent nowhere else. ${IF_EMPTY[ifEmpty]}`,
      password: true,
      ignoreFocusOut: true,
      validateInput: (text) =>
        /^[!-~]*$/.test(text.trim()) ? undefined : 'A key has no spaces or special characters.',
    }),
  );
  const key = typed.trim();
  if (key !== '') await secrets.store(secretNameFor(address), key);
  else if (ifEmpty === 'remove') await secrets.delete(secretNameFor(address));
}
