import { createContext, use } from 'react';
import type { Address, Method, Params, Results } from '../../src/vscode/chat/protocol';
import { call } from './extension';
import { setPage } from './state';
import { Store } from './store';

/** One agent's chat, as its parts see it. */
export class Chat {
  /** What the user has unfolded or folded. The list unmounts a row that scrolls away, and its state with it. */
  readonly folds = new Map<string, boolean>();
  /** Paths in the agent's text that are known to be files. */
  readonly files = new Set<string>();
  /** Counts the user's messages. Sending one returns the list to its end. */
  readonly sent = new Store(0);

  constructor(
    readonly address: Address,
    readonly workdir: string,
  ) {}

  /** A failure is shown above the prompt box, and gives `undefined`. */
  async ask<M extends Method>(method: M, params: Params[M]): Promise<{ result: Results[M] } | undefined> {
    try {
      return { result: await call(this.address, method, params) };
    } catch (error) {
      setPage({ failure: error instanceof Error ? error.message : String(error) });
      return undefined;
    }
  }

  /** Does what the user asked for, and tells whether it worked. */
  async attempt<M extends Method>(method: M, params: Params[M]): Promise<boolean> {
    setPage({ failure: undefined });
    return (await this.ask(method, params)) !== undefined;
  }

  act<M extends Method>(method: M, params: Params[M]): void {
    void this.attempt(method, params);
  }
}

export const ChatContext = createContext<Chat | undefined>(undefined);

export function useChat(): Chat {
  const chat = use(ChatContext);
  if (!chat) throw new Error('This part of the page is outside a chat.');
  return chat;
}
