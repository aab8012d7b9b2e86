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

/** Stores the key for that origin alone. An empty one removes it. */
export async function askKey(secrets: vscode.SecretStorage, address: string): Promise<void> {
  const typed = await answered(
    vscode.window.showInputBox({
      prompt: `The API key for ${new URL(address).origin}. It is sent nowhere else. Leave it empty to remove a stored key.`,
      password: true,
      ignoreFocusOut: true,
      validateInput: (text) =>
        /^[!-~]*$/.test(text.trim()) ? undefined : 'A key has no spaces or special characters.',
    }),
  );
  const key = typed.trim();
  await (key === '' ? secrets.delete(secretNameFor(address)) : secrets.store(secretNameFor(address), key));
}
