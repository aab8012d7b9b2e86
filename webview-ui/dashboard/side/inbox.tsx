import type { ReactNode } from 'react';
import type { Question } from '../../../src/vscode/chat/questions';
import type { Board } from '../../../src/vscode/dashboard/protocol';
import { Icon } from '../../shared/icon';
import { Link } from '../../shared/links';
import { announcementOf } from '../../shared/request/announcement';
import { PermissionCard } from '../../shared/request/permission-card';
import { useSteadyList } from '../../shared/request/steady-list';
import { Scrollable } from '../../shared/scrollable';
import { useDashboard } from '../dashboard-context';
import { focusCards, focusInbox } from '../keyboard';

interface InboxProps {
  questions: Question[];
  problems: Board['problems'];
  /** The pointer has entered or left. */
  onPointed: (pointed: boolean) => void;
}

export function Inbox({ questions, problems, onPointed }: InboxProps): ReactNode {
  const dashboard = useDashboard();
  const { cards, pointerEvents, release } = useSteadyList(questions);
  const waiting = questions.length + problems.length;
  return (
    <section
      id="inbox"
      aria-label="Inbox"
      tabIndex={-1}
      onPointerEnter={() => onPointed(true)}
      onPointerLeave={() => onPointed(false)}
    >
      <div className="pane-head">
        <h2>Inbox</h2>
        {waiting > 0 && <span className="badge">{waiting}</span>}
      </div>
      <span className="screen-reader-only" role="status">
        {announcementOf(questions.at(-1))}
      </span>
      {cards.length + problems.length === 0 && <p className="dim small">No request is waiting.</p>}
      <div className="requests" {...pointerEvents}>
        {cards.map(({ question, gone }) => (
          <PermissionCard
            key={question.id}
            {...{ question, gone }}
            onOpenDiff={(diff) => dashboard.act('openDiff', { diff, applied: false })}
            onAnswer={(reply) => {
              release(reply.id);
              // Before the button goes, so that the keyboard never falls on another request's.
              if (questions.length > 1) focusInbox();
              else focusCards();
              return dashboard.attempt('answer', reply);
            }}
          >
            <Link
              title={`Open the chat of ${question.asker.title}`}
              onOpen={() => dashboard.run('openChat', { agent: question.asker.key })}
            >
              <strong>{question.asker.title}</strong>
            </Link>
          </PermissionCard>
        ))}
      </div>
      {problems.map((problem) => (
        <ProblemCard key={problem.message} problem={problem} />
      ))}
    </section>
  );
}

function ProblemCard({
  problem: { severity, message, action, budget },
}: {
  problem: Board['problems'][number];
}): ReactNode {
  const dashboard = useDashboard();
  return (
    <div className={`card attention attention-${severity}`} role="alert">
      <div className="card-head">
        <Icon name={severity} tone={severity} />
        <Scrollable className="verbatim cause">{message}</Scrollable>
      </div>
      <div className="buttons">
        <button className="secondary" onClick={() => dashboard.act('openProblem', { message })}>
          {action}
        </button>
        {budget && (
          <button className="secondary" onClick={() => dashboard.run('resetBudget')}>
            Reset Budget
          </button>
        )}
      </div>
    </div>
  );
}
