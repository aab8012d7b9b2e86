import { useId, useState, type MouseEvent, type ReactNode } from 'react';
import type { Action } from '../../../src/permissions/action';
import type { Question } from '../../../src/vscode/chat/chat-view';
import type { Calls } from '../../../src/vscode/chat/protocol';
import { useChat } from '../chat-context';
import { Diff } from '../parts/diff';
import { Icon } from '../../shared/icon';
import { FileLink } from '../../shared/links';
import { AgentLink } from '../parts/links';
import { setPage } from '../state';
import { revealHidden } from '../../shared/output';
import { relativeTo } from '../../shared/places';

type Answer = Calls['answer']['params']['answer'];

function wish(action: Action): string {
  switch (action.kind) {
    case 'command':
      return 'run a command';
    case 'edit':
    case 'read':
      return `${action.kind} ${action.paths.length === 1 ? 'a file' : 'files'}`;
    case 'workdir':
      return 'start a worker outside this folder';
    case 'tool':
      return 'use a tool';
  }
}

export function PermissionCard({ question }: { question: Question }): ReactNode {
  const chat = useChat();
  const { id, asker, action, always } = question;
  const alwaysId = useId();
  const [answering, setAnswering] = useState(false);
  const [reason, setReason] = useState<string>();

  const answer = async (answer: Answer) => {
    setAnswering(true);
    const why = answer === 'deny' ? reason?.trim() : undefined;
    if (await chat.attempt('answer', { id, answer, reason: why || undefined })) setPage({ focusWanted: true });
    else setAnswering(false);
  };
  const button = (choice: Answer) => ({
    disabled: answering,
    // The second half of a double click would land on the next card, unread.
    onClick: ({ detail }: MouseEvent) => {
      if (detail < 2) void answer(choice);
    },
  });

  return (
    <section
      className="card attention attention-warning"
      role="group"
      aria-label={`Permission request from ${asker.title}`}
    >
      <div className="card-head">
        <Icon name="shield" tone="warning" />
        <span>
          <AgentLink agent={asker} /> {asker.backendLabel && <span className="dim">({asker.backendLabel}) </span>}
          wants to {wish(action)}
        </span>
      </div>
      <Subject question={question} />
      <div className="dim small">{question.reason.replaceAll(`${chat.workdir}/`, '')}</div>
      {reason !== undefined && (
        <input
          autoFocus
          aria-label="Reason for denying"
          placeholder={`Tell ${asker.title} why, or what to do instead. Enter denies.`}
          value={reason}
          onChange={({ target }) => setReason(target.value)}
          onKeyDown={({ key, nativeEvent }) => {
            if (nativeEvent.isComposing || answering) return;
            if (key === 'Enter') void answer('deny');
            if (key === 'Escape') setReason(undefined);
          }}
        />
      )}
      <div className="buttons">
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
      </div>
      {always && (
        <div id={alwaysId} className="dim small">
          Always allow covers: {always}
        </div>
      )}
    </section>
  );
}

/** Exactly what would be allowed. The title is the agent's own wording, so it never stands in for that. */
function Subject({ question }: { question: Question }): ReactNode {
  const { workdir } = useChat();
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
      {action.kind === 'tool' && !title.includes(action.name) && <pre>{revealHidden(action.name)}</pre>}
      {undiffed.length > 0 && (
        <div className="places">
          {undiffed.map((path) => (
            <FileLink key={path} path={path} />
          ))}
        </div>
      )}
      {diffs.map((diff, index) => (
        <Diff key={index} id={`${id} diff ${index}`} diff={diff} applied={false} />
      ))}
      {detail && diffs.length === 0 && <pre>{revealHidden(detail)}</pre>}
    </div>
  );
}
