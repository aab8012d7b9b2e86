import type { ReactNode } from 'react';
import type { Member } from '../../../src/vscode/chat/chat-view';
import { useChat } from '../chat-context';
import { relativeTo, type Place } from '../text/places';

/** Not an `<a href>`, which the editor would try to open as a URL; not a `<button>`, which cannot wrap with its line. */
function Link({ title, onOpen, children }: { title: string; onOpen: () => void; children: ReactNode }): ReactNode {
  return (
    <span
      className="link"
      role="link"
      tabIndex={0}
      title={title}
      onClick={onOpen}
      onKeyDown={({ key }) => {
        if (key === 'Enter') onOpen();
      }}
    >
      {children}
    </span>
  );
}

export function FileLink({ path, line, children }: Place & { children?: ReactNode }): ReactNode {
  const chat = useChat();
  const label = relativeTo(chat.workdir, path) + (line ? `:${line}` : '');
  return (
    <Link title={`Open ${label}`} onOpen={() => chat.act('openFile', { path, line })}>
      {children ?? label}
    </Link>
  );
}

export function AgentLink({ agent: { key, title } }: { agent: Member }): ReactNode {
  const chat = useChat();
  if (key === chat.address.agent) return <strong>{title}</strong>;
  return (
    <Link title={`Open the chat of ${title}`} onOpen={() => chat.act('showAgent', { key })}>
      <strong>{title}</strong>
    </Link>
  );
}
