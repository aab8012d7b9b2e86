import type { Chat } from '../chat-context';
import { draftOf, withAttachment } from '../drafts';
import { fitForModel } from '../images';
import { setPage } from '../state';

/** Attaches the images among what was pasted or dropped. A message that is sent meanwhile waits for them. */
export function attachImages(chat: Chat, files: File[]): void {
  setPage({ failure: undefined });
  const attach = async (file: File) => {
    const stored = await chat.ask('storeImage', { data: await fitForModel(file) });
    if (stored) draftOf(chat.address).update((draft) => withAttachment(draft, stored.result));
    return stored !== undefined;
  };
  const refuse = (error: unknown) => {
    chat.fail(error);
    return false;
  };
  for (const file of files) {
    const earlier = chat.attaching.get() ?? Promise.resolve(true);
    const done = earlier.then(async (allSoFar) => (await attach(file).catch(refuse)) && allSoFar);
    chat.attaching.update(() => done);
    void done.then(() => chat.attaching.update((latest) => (latest === done ? undefined : latest)));
  }
}

/** A spreadsheet copies its cells as text and as a picture of them, and the text is what is meant. */
export function pastedFiles(clipboard: DataTransfer): File[] {
  const isRichText = clipboard.types.includes('text/html') && clipboard.getData('text/plain').trim() !== '';
  const files = [...clipboard.files];
  return isRichText || (clipboard.types.includes('text/plain') && !files.some(isImage)) ? [] : files;
}

function isImage({ type }: File): boolean {
  return type.startsWith('image/');
}
