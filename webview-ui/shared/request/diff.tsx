import { useMemo, type ReactNode } from 'react';
import type { FileDiff } from '../../../src/permissions/action';
import { useFold } from '../fold';
import { IconButton } from '../icon';
import { FileLink } from '../links';
import { Scrollable } from '../scrollable';
import { diffLines, type DiffLine } from './diff-lines';
import { revealHidden } from './hidden';

const FOLDED_LINES = 10;
/** The rest is left to the diff editor, which draws only what is in view. */
const UNFOLDED_LINES = 400;
const TAGS = { added: 'ins', removed: 'del', same: 'div', gap: 'div' } as const;

interface Props {
  id: string;
  diff: FileDiff;
  onOpen: () => void;
  foldedLines?: number;
}

export function Diff({ id, diff, onOpen, foldedLines = FOLDED_LINES }: Props): ReactNode {
  const lines = useMemo(() => diffLines(diff), [diff]);
  const [open, toggle] = useFold(id);
  const count = (kind: DiffLine['kind']) => lines.filter((line) => line.kind === kind).length;
  // Where room is short, it goes to the first new lines and to what is just above them.
  const first = (kind: DiffLine['kind']) => lines.findIndex((line) => line.kind === kind);
  const focus = (count('added') > 0 ? first('added') : first('removed')) - 1;
  const start = foldedLines < FOLDED_LINES ? Math.max(0, Math.min(focus, lines.length - foldedLines)) : 0;
  const shown = open ? lines.slice(0, UNFOLDED_LINES) : lines.slice(start, start + foldedLines);
  return (
    <div className="diff">
      <div className="diff-head">
        <span className="ellipsis">
          <FileLink path={diff.path} />
        </span>
        {diff.oldText === undefined && <span className="dim">new</span>}
        <span className="count-added">+{count('added')}</span>
        <span className="count-removed">−{count('removed')}</span>
        <IconButton icon="diff-single" label="Open in Diff Editor" onClick={onOpen} />
      </div>
      <Scrollable className="diff-lines">
        {shown.map(({ kind, text }, index) => {
          const Tag = TAGS[kind];
          return (
            <Tag key={index} className={kind}>
              {revealHidden(text)}
            </Tag>
          );
        })}
      </Scrollable>
      {open && lines.length > shown.length && (
        <button className="more" onClick={onOpen}>
          See the other {lines.length - shown.length} lines in the diff editor
        </button>
      )}
      {lines.length > foldedLines && (
        <button className="more" aria-expanded={open} onClick={toggle}>
          {open ? 'Show less' : `Show all ${lines.length} lines`}
        </button>
      )}
    </div>
  );
}
