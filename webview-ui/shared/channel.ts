import type { PageMessage, Reply, Visibility } from '../../src/vscode/pages/protocol';
import { Store } from './store';

/** What a page last had its tab keep. Another version of the page may have written it. */
export type Remembered = Partial<Record<string, unknown>>;

declare function acquireVsCodeApi(): {
  postMessage(message: PageMessage): void;
  setState(state: unknown): void;
  getState(): Remembered | undefined;
};

const editor = acquireVsCodeApi();
let lastId = 0;

/** Whether the page's tab is in front. The editor keeps a hidden page running, and the page cannot tell by itself. */
export const tabVisible = new Store(true);

function isVisibility(message: { kind: string }): message is Visibility {
  return message.kind === 'visibility';
}

function isReply<Result>(message: { kind: string } | Reply<Result>): message is Reply<Result> {
  return message.kind === 'result' || message.kind === 'failure';
}

/** What the extension tells a page unasked, and what the editor keeps for its tab. A page has one. */
interface Channel<Update, Kept> {
  /** Starts the updates. Call it once. */
  connect(listener: (update: Update) => void): void;
  /** The editor hands this back, to the extension too, when it restores the tab. */
  remember(state: Kept): void;
  remembered(): Remembered;
}

export function openChannel<Update extends { kind: string }, Kept>(): Channel<Update, Kept> {
  return {
    connect(listener) {
      window.addEventListener('message', ({ data }: MessageEvent<Update | Reply | Visibility>) => {
        if (isVisibility(data)) tabVisible.update(() => data.visible);
        else if (!isReply(data)) listener(data);
      });
      editor.postMessage({ kind: 'ready' });
    },
    remember: (state) => editor.setState(state),
    remembered: () => ({ ...editor.getState() }),
  };
}

/** Rejects with a message that is fit to show. */
export function call<Result>(address: unknown, method: string, params: unknown): Promise<Result> {
  const id = ++lastId;
  return new Promise((resolve, reject) => {
    const listen = ({ data }: MessageEvent<{ kind: string } | Reply<Result>>) => {
      if (!isReply(data) || data.id !== id) return;
      window.removeEventListener('message', listen);
      if (data.kind === 'result') resolve(data.result);
      else reject(new Error(data.message));
    };
    window.addEventListener('message', listen);
    editor.postMessage({ kind: 'call', id, address, method, params });
  });
}
