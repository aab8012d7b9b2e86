import type { ReactNode } from 'react';
import type { Member } from '../../../src/vscode/chat/chat-view';
import { Link } from '../../shared/links';
import { useChat } from '../chat-context';

export function AgentLink({ agent: { key, title } }: { agent: Member }): ReactNode {
  const chat = useChat();
  if (key === chat.address.agent) return <strong>{title}</strong>;
  return (
    <Link title={`Open the chat of ${title}`} onOpen={() => chat.act('showAgent', { key })}>
      <strong>{title}</strong>
    </Link>
  );
}

export function RunLink({ id, name }: { id: string; name: string }): ReactNode {
  const chat = useChat();
  return (
    <Link title={`Open this run of ${name}`} onOpen={() => chat.act('showRun', { id })}>
      <strong>{name}</strong>
    </Link>
  );
}
