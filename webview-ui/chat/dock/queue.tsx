import type { ReactNode } from 'react';
import type { Mail } from '../../../src/chat/mail';
import type { ChatView } from '../../../src/vscode/chat/chat-view';
import { Icon, IconButton } from '../../shared/icon';
import { PURPOSES, senderTitle } from '../../shared/wording/mail';
import { useChat } from '../chat-context';
import { canInterrupt, canSteer } from './toolbar';

const ROWS_IN_VIEW = 3;

/** The mail that waits for the agent's next turn. */
export function Queue({ view }: { view: ChatView }): ReactNode {
  return (
    <ul className="queue" aria-label="Queued messages" tabIndex={view.queued.length > ROWS_IN_VIEW ? 0 : undefined}>
      {view.queued.map((mail) => (
        <QueuedMail key={mail.id} mail={mail} view={view} />
      ))}
    </ul>
  );
}

function QueuedMail({ mail: { id, from, purpose, text }, view }: { mail: Mail; view: ChatView }): ReactNode {
  const chat = useChat();
  return (
    <li>
      <Icon name="history" />
      <span className="dim">Queued</span>
      <span className="ellipsis" title={text}>
        {from.kind !== 'user' && `${PURPOSES[purpose].label} from ${senderTitle(from)}: `}
        {text}
      </span>
      {from.kind === 'user' && canSteer(view) && (
        <IconButton icon="git-merge" label="Add to This Turn" onClick={() => chat.act('steer', { id })} />
      )}
      {from.kind === 'user' && canInterrupt(view) && (
        <IconButton
          icon="debug-step-into"
          label="Interrupt and Send Now"
          onClick={() => chat.act('deliverNow', { id })}
        />
      )}
      {from.kind === 'user' && (
        <IconButton icon="close" label="Remove from Queue" onClick={() => chat.act('withdraw', { id })} />
      )}
    </li>
  );
}
