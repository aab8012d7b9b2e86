import type { Address, Calls } from '../../src/vscode/chat/protocol';
import { Caller } from '../shared/caller';
import { requiredContext } from '../shared/context';
import { Store } from '../shared/store';
import { setPage } from './state';

const IMAGES_KEPT = 20;

/** One agent's chat, as its parts see it. A failure is shown above the prompt box. */
export class Chat extends Caller<Calls> {
  /** Counts the user's messages. Sending one returns the list to its end. */
  readonly sent = new Store(0);
  /** While images are on their way into the draft: whether they all arrive. */
  readonly attaching = new Store<Promise<boolean> | undefined>(undefined);
  /** By path, the least recently fetched first. */
  private readonly images = new Map<string, Promise<string | null>>();

  constructor(
    readonly address: Address,
    workdir: string,
  ) {
    super(address, workdir, (failure) => setPage({ failure }));
  }

  /** A pasted image as a `data:` URL, or `null` if it is gone. */
  imageSource(path: string): Promise<string | null> {
    const source =
      this.images.get(path) ??
      this.ask('readImage', { path }).then((answer) =>
        answer?.result ? `data:${answer.result.mimeType};base64,${answer.result.data}` : null,
      );
    this.images.set(path, source);
    for (const stale of [...this.images.keys()].slice(0, -IMAGES_KEPT)) this.images.delete(stale);
    return source;
  }
}

export const [ChatContext, useChat] = requiredContext<Chat>('ChatContext');
