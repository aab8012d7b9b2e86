import type { ReactNode } from 'react';
import type { SnapshotEntry } from '../../../src/chat/entry';
import { Icon } from '../../shared/icon';
import { count } from '../../shared/wording/figures';
import { useChat } from '../chat-context';

export function Snapshot({ n, snapshot: { moment, files } }: { n: number; snapshot: SnapshotEntry }): ReactNode {
  const chat = useChat();
  const { text, action, hint } = {
    before: { text: 'Before this turn', action: 'Restore to here', hint: 'before this turn' },
    after: {
      text: files > 0 ? `${count(files, 'file')} changed` : 'After this turn',
      action: 'Restore to here',
      hint: 'after this turn',
    },
    restore: { text: `You restored ${count(files, 'file')}`, action: 'Undo', hint: 'before the restore' },
  }[moment];
  return (
    <div className="snapshot dim">
      <Icon name="history" />
      <span>{text}</span>
      <hr />
      <button
        className="quiet"
        title={`Make the files what they were ${hint}`}
        onClick={() => chat.act('restore', { entry: n })}
      >
        {action}
      </button>
    </div>
  );
}
