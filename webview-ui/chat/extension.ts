import type { Address, Method, PageMessage, Params, Reply, Results, Update } from '../../src/vscode/chat/protocol';

declare function acquireVsCodeApi(): { postMessage(message: PageMessage): void; setState(state: Address): void };

const editor = acquireVsCodeApi();
let lastId = 0;

/** Starts the updates. Call it once. */
export function connect(listener: (update: Update) => void): void {
  window.addEventListener('message', ({ data }: MessageEvent<Update | Reply>) => {
    if (data.kind === 'result' || data.kind === 'failure') return;
    // The editor hands this back when it restores the tab.
    if (data.kind === 'show') editor.setState(data.address);
    listener(data);
  });
  editor.postMessage({ kind: 'ready' });
}

/** Rejects with a message that is fit to show. */
export function call<M extends Method>(address: Address, method: M, params: Params[M]): Promise<Results[M]> {
  const id = ++lastId;
  return new Promise((resolve, reject) => {
    const listen = ({ data }: MessageEvent<Update | Reply<M>>) => {
      if (!('id' in data) || data.id !== id) return;
      window.removeEventListener('message', listen);
      if (data.kind === 'result') resolve(data.result);
      else reject(new Error(data.message));
    };
    window.addEventListener('message', listen);
    editor.postMessage({ kind: 'call', id, address, method, params });
  });
}
