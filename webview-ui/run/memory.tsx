import { useState, type ReactNode } from 'react';
import { Virtuoso } from 'react-virtuoso';
import type { MemoryEntry } from '../../src/teams/view';
import { IconButton } from '../shared/icon';
import { moment } from '../shared/wording/figures';
import { useRun } from './run-context';

export function Memory({ entries }: { entries: MemoryEntry[] }): ReactNode {
  const actions = useRun();
  const [filter, setFilter] = useState('');
  const wanted = filter.trim().toLowerCase();
  const listed = entries.filter(({ key, author, value }) => `${key} ${author} ${value}`.toLowerCase().includes(wanted));
  return (
    <div className="memory">
      <div className="toolbar">
        <input
          aria-label="Filter the shared memory"
          placeholder="Filter by key, author or value"
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
        />
        <button className="secondary" onClick={() => actions.act('addMemory', {})}>
          Add Entry…
        </button>
      </div>
      {listed.length === 0 ? (
        <p className="empty">
          {entries.length === 0
            ? 'Task results, and what members note for each other, appear here.'
            : 'No entry matches.'}
        </p>
      ) : (
        <Virtuoso
          data={listed}
          computeItemKey={(_index, { key }) => key}
          itemContent={(_index, entry) => <Entry entry={entry} />}
        />
      )}
    </div>
  );
}

function Entry({ entry: { key, value, author, at } }: { entry: MemoryEntry }): ReactNode {
  const actions = useRun();
  // A task's own result can be overwritten, but not deleted.
  const isResult = /^task:.*:result$/s.test(key) && author !== 'user';
  return (
    <div className="memory-entry" role="group" aria-label={key}>
      <div className="entry-head">
        <strong className="ellipsis" title={key}>
          {key}
        </strong>
        <span className="ellipsis dim small">
          {author} · {moment(at)}
        </span>
        <IconButton icon="edit" label="Edit" onClick={() => actions.act('editMemory', { key })} />
        <IconButton
          icon="trash"
          label="Delete"
          disabled={isResult}
          onClick={() => actions.act('deleteMemory', { key })}
        />
      </div>
      <div className="verbatim value">{value.trim()}</div>
    </div>
  );
}
