import type { ReactNode } from 'react';
import type { SnapshotEntry } from '../../../src/chat/entry';
import { Icon } from '../../shared/icon';
import { count } from '../../shared/wording/figures';
import { useChat } from '../chat-context';

/** Whether it has a row. `live`: its turn is under way, so it is not yet known whether that changes anything. */
export function isRestorePoint({ moment, files, isIdle }: SnapshotEntry, live: boolean): boolean {
  return moment === 'before' ? !isIdle && !live : files > 0;
}

export function Snapshot({ n, snapshot: { moment, files } }: { n: number; snapshot: SnapshotEntry }): ReactNode {
  const chat = useChat();
  const { text, action, hint } = {
    before: { text: 'Before this turn', action: 'Restore to here', hint: 'before this turn' },
    after: { text: `${count(files, 'file')} changed`, action: 'Restore to here', hint: 'after this turn' },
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
