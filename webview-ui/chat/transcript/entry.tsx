import type { PlanEntry } from '@agentclientprotocol/sdk';
import { memo, useEffect, useRef, type ReactNode } from 'react';
import type { Entry } from '../../../src/chat/entry';
import { CopyButton } from '../../shared/copy-button';
import { useFold } from '../../shared/fold';
import type { Row } from '../../shared/history';
import { Icon } from '../../shared/icon';
import { Markdown } from '../../shared/markdown';
import { Notice } from '../../shared/notice';
import { highlight } from '../search/highlight';
import type { Found } from '../state';
import { MailRow } from './mail';
import { isRestorePoint, Snapshot } from './snapshot';
import { ToolCard } from './tool-card';

const STEP_LOOKS = {
  pending: { name: 'circle-large', label: 'To do' },
  in_progress: { name: 'arrow-circle-right', label: 'In progress', tone: 'info' },
  completed: { name: 'pass-filled', label: 'Done', tone: 'success' },
} as const;

interface Props {
  row: Row;
  /** The entry may still be growing. */
  live: boolean;
  /** Only for the entry that the search is on. */
  found: Found | undefined;
}

export const EntryRow = memo(function EntryRow({ row, live, found }: Props) {
  const article = useRef<HTMLElement>(null);
  useEffect(() => (found && article.current ? highlight(article.current, found) : undefined), [found, row]);
  // The list cannot measure a row that has no height.
  if (row.entry.kind === 'snapshot' && !isRestorePoint(row.entry, live)) return <div style={{ height: 1 }} />;
  return (
    <article
      ref={article}
      className={`column entry entry-${row.entry.kind}${found ? ' found' : ''}`}
      aria-current={found && true}
    >
      {content(row, live)}
    </article>
  );
});

function content({ n, entry }: Row, live: boolean): ReactNode {
  switch (entry.kind) {
    case 'mail':
      return <MailRow id={`${n}`} mail={entry} />;
    case 'message':
      return (
        <div className="message">
          <Markdown text={entry.text} />
          <CopyButton label="Copy Message" text={() => entry.text} />
        </div>
      );
    case 'thought':
      return <Thought id={`${n}`} text={entry.text} live={live} />;
    case 'tool':
      return <ToolCard id={`${n}`} tool={entry} />;
    case 'plan':
      return <Plan steps={entry.steps} />;
    case 'decision':
      return <Decision decision={entry} />;
    case 'snapshot':
      return <Snapshot n={n} snapshot={entry} />;
    case 'notice':
      return <Notice notice={entry} />;
  }
}

function Thought({ id, text, live }: { id: string; text: string; live: boolean }): ReactNode {
  const [open, toggle] = useFold(id);
  return (
    <>
      <button className="fold-head" aria-expanded={open} onClick={toggle}>
        <Icon name={live ? 'loading' : 'lightbulb'} />
        <span>{live ? 'Thinking…' : 'Thought'}</span>
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
      </button>
      {open && (
        <div className="thought">
          <Markdown text={text} />
        </div>
      )}
    </>
  );
}

function Plan({ steps }: { steps: PlanEntry[] }): ReactNode {
  const done = steps.filter(({ status }) => status === 'completed').length;
  return (
    <div className="card plan">
      <div className="card-head">
        <Icon name="checklist" />
        <strong>Plan</strong>
        <span className="dim">
          {done} of {steps.length} done
        </span>
      </div>
      <ul aria-label="Plan">
        {steps.map(({ status, content }, index) => (
          <li key={index} className={status}>
            <Icon {...STEP_LOOKS[status]} />
            <span>{content}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}

function Decision({ decision }: { decision: Entry & { kind: 'decision' } }): ReactNode {
  const { allowed, by, title, text, isQuestion } = decision;
  if (isQuestion) {
    return (
      <div className="remark dim">
        <Icon name="question" />
        <span className="verbatim">
          {allowed ? 'You answered' : by === 'person' ? 'You declined' : 'Nobody answered'}: {title}
          {text && `\n${text}`}
        </span>
      </div>
    );
  }
  return (
    <div className="remark dim">
      <Icon name={allowed ? 'shield' : 'circle-slash'} tone={allowed ? undefined : 'error'} />
      <span>
        {by === 'person' ? 'You' : 'A rule'} {allowed ? 'allowed' : 'denied'} <code>{title}</code>
        {text && ` — ${text}`}
      </span>
    </div>
  );
}
