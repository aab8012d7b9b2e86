import { useId, useState, type ReactNode } from 'react';
import type { Action, FileDiff } from '../../../src/permissions/action';
import type { Calls } from '../../../src/vscode/chat/protocol';
import type { Question } from '../../../src/vscode/chat/questions';
import { ConsentButtons } from '../consent-buttons';
import { Icon } from '../icon';
import { FileLink } from '../links';
import { relativeTo } from '../places';
import { useWorkbench } from '../workbench';
import { Diff } from './diff';
import { revealHidden } from './hidden';

type Reply = Calls['answer']['params'];
type Answer = Reply['answer'];

interface PermissionCardProps {
  question: Question;
  /** The request has ended, and its card only keeps its room. */
  gone: boolean;
  /** The asker's name, as the page links to it. */
  children: ReactNode;
  /** Resolves to whether the answer was taken. */
  onAnswer: (reply: Reply) => Promise<boolean>;
  onOpenDiff: (diff: FileDiff) => void;
}

function wish(action: Action): string {
  switch (action.kind) {
    case 'command':
      return 'run a command';
    case 'edit':
    case 'read':
      return `${action.kind} ${action.paths.length === 1 ? 'a file' : 'files'}`;
    case 'workdir':
      return 'start a worker outside this folder';
    case 'host':
      return 'connect to a host';
    case 'budget':
      return 'go on past the budget of its goal, with';
    case 'tool':
      return 'use a tool';
  }
}

export function PermissionCard({ question, gone, children, onAnswer, onOpenDiff }: PermissionCardProps): ReactNode {
  const { workdir } = useWorkbench();
  const { id, asker, action, always } = question;
  const alwaysId = useId();
  const [answering, setAnswering] = useState(false);
  const [reason, setReason] = useState<string>();

  const answer = async (answer: Answer) => {
    setAnswering(true);
    const why = answer === 'deny' ? reason?.trim() : undefined;
    if (!(await onAnswer({ id, answer, reason: why || undefined }))) setAnswering(false);
  };
  const button = (choice: Answer) => ({ disabled: answering, onClick: () => void answer(choice) });

  return (
    <section
      className={gone ? 'card request gone' : 'card request attention attention-warning'}
      role="group"
      aria-label={`${gone ? 'Ended' : 'Permission'} request from ${asker.title}`}
      onFocus={({ target, currentTarget }) => {
        // Tab would bring only the button into view, and not what it answers.
        if (target.matches(':focus-visible')) currentTarget.scrollIntoView({ block: 'nearest' });
      }}
    >
      <div className="card-head">
        <Icon name="shield" tone="warning" />
        <span>
          {children} {asker.backendLabel && <span className="dim">({asker.backendLabel}) </span>}
          wants to {wish(action)}
        </span>
      </div>
      <Subject question={question} onOpenDiff={onOpenDiff} />
      <div className="dim small">{question.reason.replaceAll(`${workdir}/`, '')}</div>
      {reason !== undefined && (
        <input
          autoFocus
          disabled={gone}
          aria-label="Reason for denying"
          placeholder={`Tell ${asker.title} why, or what to do instead. Enter denies.`}
          value={reason}
          onChange={({ target }) => setReason(target.value)}
          onKeyDown={({ key, repeat, nativeEvent }) => {
            if (nativeEvent.isComposing || repeat || answering) return;
            if (key === 'Enter') void answer('deny');
            if (key === 'Escape') setReason(undefined);
          }}
        />
      )}
      <ConsentButtons>
        <button className="primary" {...button('once')}>
          Allow once
        </button>
        {always && (
          <button className="secondary" aria-describedby={alwaysId} {...button('always')}>
            Always allow
          </button>
        )}
        <button className="secondary" {...button('deny')}>
          Deny
        </button>
        {reason === undefined && (
          <button className="quiet" onClick={() => setReason('')}>
            Give a reason…
          </button>
        )}
        {gone && <span className="outcome">No longer waiting</span>}
      </ConsentButtons>
      {always && (
        <div id={alwaysId} className="dim small">
          Always allow covers: {always}
        </div>
      )}
    </section>
  );
}

/** Exactly what would be allowed. The title is the agent's own wording, so it never stands in for that. */
function Subject({ question, onOpenDiff }: Pick<PermissionCardProps, 'question' | 'onOpenDiff'>): ReactNode {
  const { workdir } = useWorkbench();
  const { id, title, action, diffs = [], detail } = question;
  const paths = 'paths' in action ? action.paths : action.kind === 'workdir' ? [action.path] : [];
  const undiffed = paths.filter((path) => !diffs.some((diff) => diff.path === path));
  const unexplained = action.kind === 'tool' || (action.kind !== 'command' && paths.length + diffs.length === 0);
  return (
    <div className="subject">
      {action.kind === 'command' && <pre className="command">{revealHidden(action.command)}</pre>}
      {action.kind === 'command' && action.cwd !== workdir && (
        <div className="places">in {relativeTo(workdir, action.cwd)}</div>
      )}
      {unexplained && <pre>{revealHidden(title)}</pre>}
      {'name' in action && !title.includes(action.name) && <pre>{revealHidden(action.name)}</pre>}
      {undiffed.length > 0 && (
        <div className="places">
          {undiffed.map((path) => (
            <FileLink key={path} path={path} />
          ))}
        </div>
      )}
      {diffs.map((diff, index) => (
        <Diff key={index} id={`${id} diff ${index}`} diff={diff} onOpen={() => onOpenDiff(diff)} />
      ))}
      {detail && diffs.length === 0 && <pre>{revealHidden(detail)}</pre>}
    </div>
  );
}
