import { useMemo, useSyncExternalStore, type ReactNode } from 'react';
import type { ChatView } from '../../src/vscode/chat/chat-view';
import type { Address } from '../../src/vscode/chat/protocol';
import { announcementOf } from '../shared/request/announcement';
import { stateOf } from '../shared/wording/agents';
import { WorkbenchContext } from '../shared/workbench';
import { Chat, ChatContext } from './chat-context';
import { Dock } from './dock/dock';
import { Header } from './header';
import { SearchBar } from './search/search-bar';
import { page, type PageState } from './state';
import { Transcript } from './transcript/transcript';
import { Welcome } from './welcome';

export function App(): ReactNode {
  const state = useSyncExternalStore(page.subscribe, page.get);
  const { address, view } = state;
  if (address && view) return <Conversation key={`${address.agent} ${address.folder}`} {...{ address, view, state }} />;
  return (
    <main className="welcome">
      {!state.available && <p>This chat belongs to a folder that is not open in this window, or is not trusted yet.</p>}
      {state.problems.map(({ message }) => (
        <p key={message} role="alert">
          {message}
        </p>
      ))}
    </main>
  );
}

function Conversation({ address, view, state }: { address: Address; view: ChatView; state: PageState }): ReactNode {
  const chat = useMemo(() => new Chat(address, view.workdir), [address, view.workdir]);
  const { history, questions } = state;
  const blank = history?.rows.length === 0 && history.earlier === undefined && !view.busy && view.queued.length === 0;
  const question = questions.at(-1);
  return (
    <ChatContext value={chat}>
      <WorkbenchContext value={chat}>
        <Header view={view} />
        {state.searches > 0 && <SearchBar requests={state.searches} />}
        <main>
          {blank ? (
            <Welcome view={view} />
          ) : (
            history && <Transcript key={state.openings} history={state.excerpt ?? history} {...{ view, state }} />
          )}
        </main>
        <Dock view={view} state={state} />
        <div className="screen-reader-only" role="status">
          {announcementOf(question) ?? `${view.title}: ${stateOf(view).label}`}
        </div>
      </WorkbenchContext>
    </ChatContext>
  );
}
