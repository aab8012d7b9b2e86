import type { ReactNode } from 'react';
import type { ChatView } from '../../src/vscode/chat/chat-view';
import { Icon } from '../shared/icon';
import { isEa } from '../shared/wording/agents';
import { useChat } from './chat-context';
import { draftOf } from './drafts';
import { setPage } from './state';

const EXAMPLES = [
  'Explain how this repository is organised',
  'Find the three least tested modules and have one worker test each',
  'Review my uncommitted changes with two different agents',
];

export function Welcome({ view }: { view: ChatView }): ReactNode {
  const chat = useChat();
  if (!isEa(view)) {
    return (
      <div className="welcome">
        <p>Nothing has happened in this chat.</p>
      </div>
    );
  }
  const suggest = (example: string) => {
    draftOf(chat.address).update((draft) => ({ ...draft, text: [draft.text, example].filter(Boolean).join('\n') }));
    setPage({ focusWanted: true });
  };
  return (
    <div className="welcome">
      <Icon name="organization" />
      <h2>What should the team do?</h2>
      <p>State a goal. Your executive assistant splits it among workers and tells you the outcome.</p>
      <div className="examples">
        {EXAMPLES.map((example) => (
          <button key={example} onClick={() => suggest(example)}>
            {example}
          </button>
        ))}
      </div>
    </div>
  );
}
