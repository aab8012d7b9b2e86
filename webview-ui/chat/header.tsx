import type { ReactNode } from 'react';
import type { ChatView } from '../../src/vscode/chat/chat-view';
import { Icon, IconButton } from '../shared/icon';
import { chord } from '../shared/platform';
import { backendText, healthNotes, isEa, stateOf } from '../shared/wording/agents';
import { spendDetail, spendText } from '../shared/wording/figures';
import { useChat } from './chat-context';
import { openSearch } from './state';

export function Header({ view }: { view: ChatView }): ReactNode {
  const chat = useChat();
  const { label, icon, tone } = stateOf(view);
  const spend = spendText(view.spend);
  return (
    <header>
      <nav aria-label="Chain of command">
        {view.superiors.map(({ key, title }) => (
          <span key={key} className="crumb">
            <button
              className="quiet"
              title={`Open the chat of ${title}`}
              onClick={() => chat.act('showAgent', { key })}
            >
              {title}
            </button>
            <Icon name="chevron-right" />
          </span>
        ))}
        <h1>{view.title}</h1>
      </nav>
      <div className="facts">
        <span className="state" title={[...healthNotes(view), view.status].filter(Boolean).join('\n')}>
          <Icon name={icon} tone={tone} />
          {label}
        </span>
        <BackendName view={view} />
        {spend && <span title={spendDetail(view.spend)}>{spend}</span>}
        {view.change !== undefined && (
          <IconButton
            icon="diff-multiple"
            label="Review Change"
            onClick={() => chat.act('command', { name: 'reviewChange' })}
          />
        )}
        {view.hasTerminal && (
          <IconButton
            icon="terminal"
            label="Show Terminal"
            onClick={() => chat.act('command', { name: 'showTerminal' })}
          />
        )}
        {view.used && (
          <>
            <IconButton icon="search" label={`Search Chat (${chord('F')})`} onClick={openSearch} />
            <IconButton
              icon="export"
              label="Export Chat as Markdown"
              onClick={() => chat.act('command', { name: 'exportChat' })}
            />
          </>
        )}
        {isEa(view) && (
          <>
            <IconButton
              icon="history"
              label="Show Goal History"
              onClick={() => chat.act('command', { name: 'openGoal' })}
            />
            <IconButton icon="add" label="New Goal" onClick={() => chat.act('command', { name: 'newGoal' })} />
          </>
        )}
      </div>
    </header>
  );
}

function BackendName({ view }: { view: ChatView }): ReactNode {
  const chat = useChat();
  const name = [backendText(view) ?? view.backend, view.modelName === undefined && view.model]
    .filter(Boolean)
    .join(' · ');
  if (!isEa(view)) return <span className="ellipsis">{name}</span>;
  return (
    <button
      className="quiet"
      title="Choose the agent that acts as your executive assistant"
      onClick={() => chat.act('command', { name: 'chooseBackend' })}
    >
      <span className="ellipsis">{name || 'Default agent'}</span>
      <Icon name="chevron-down" />
    </button>
  );
}
