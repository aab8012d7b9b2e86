import { createContext, use } from 'react';
import type { Address, Calls, Update } from '../../src/vscode/chat/protocol';
import { Caller } from '../shared/caller';
import { openChannel } from '../shared/channel';
import { Store } from '../shared/store';
import { setPage } from './state';

export const channel = openChannel<Update, Address>();

/** One agent's chat, as its parts see it. A failure is shown above the prompt box. */
export class Chat extends Caller<Calls> {
  /** Counts the user's messages. Sending one returns the list to its end. */
  readonly sent = new Store(0);

  constructor(
    readonly address: Address,
    workdir: string,
  ) {
    super(address, workdir, (failure) => setPage({ failure }));
  }
}

export const ChatContext = createContext<Chat | undefined>(undefined);

export function useChat(): Chat {
  const chat = use(ChatContext);
  if (!chat) throw new Error('This part of the page is outside a chat.');
  return chat;
}
