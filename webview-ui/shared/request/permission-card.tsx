import { useId, useState, type ReactNode } from 'react';
import type { FileDiff } from '../../../src/permissions/action';
import type { Calls } from '../../../src/vscode/chat/protocol';
import type { Question } from '../../../src/vscode/chat/questions';
import { ConsentButtons } from '../consent-buttons';
import { Icon, IconButton } from '../icon';
import { FileLink, PathRoot } from '../links';
import { Markdown } from '../markdown';
import { relativeTo, withRelativePaths } from '../places';
import { Scrollable } from '../scrollable';
import { useWorkbench } from '../workbench';
import { Diff } from './diff';
import { revealHidden } from './hidden';
import { QuestionCard } from './question-card';

type Reply = Calls['answer']['params'];
type Answer = Reply['answer'];

export interface PermissionCardProps {
  question: Question;
  /** The request has ended, and its card only keeps its room. */
  gone: boolean;
  /** The asker's name, as the page links to it. */
  children: ReactNode;
  /** Resolves to whether the answer was taken. */
  onAnswer: (reply: Reply) => Promise<boolean>;
  onOpenDiff: (diff: FileDiff) => void;
}

const DIFF_LINES = 4;

/** An agent that has planned asks to leave its planning mode, and gives the plan. */
function planIn({ toolKind, action, detail }: Question): string | undefined {
  return toolKind === 'switch_mode' && action.kind === 'tool' && !detail?.startsWith('{') ? detail : undefined;
}

function wish(question: Question): string {
  const { action } = question;
  if (planIn(question)) return 'go ahead with this plan';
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
      return `go on past the budget of its goal, with ${question.title}`;
    case 'question':
      return 'ask you';
    case 'push':
      return `push ${question.title}`;
    case 'tool':
      return 'use a tool';
  }
}

export function PermissionCard(props: PermissionCardProps): ReactNode {
  const { action } = props.question;
  return action.kind === 'question' ? <QuestionCard {...props} action={action} /> : <ActionCard {...props} />;
}

function ActionCard({ question, gone, children, onAnswer, onOpenDiff }: PermissionCardProps): ReactNode {
  const { workdir } = useWorkbench();
  const { id, asker, always, worktree: root = workdir } = question;
  const isPlan = Boolean(planIn(question));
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
          wants to {wish(question)}.{' '}
          {!isPlan && <span className="dim small why">{withRelativePaths(root, question.reason)}</span>}
        </span>
      </div>
      <PathRoot value={root}>
        <Subject {...{ question, root, onOpenDiff }} />
      </PathRoot>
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
          {isPlan ? 'Approve plan' : 'Allow once'}
        </button>
        {always && (
          <button className="secondary" aria-describedby={alwaysId} {...button('always')}>
            Always allow
          </button>
        )}
        <button className="secondary" {...button('deny')}>
          Deny
        </button>
        {reason === undefined && <IconButton icon="comment" label="Give a reason…" onClick={() => setReason('')} />}
        {gone && <span className="outcome">No longer waiting</span>}
      </ConsentButtons>
      {always && (
        <div id={alwaysId} className="dim small covers">
          Always allow covers: {always}
        </div>
      )}
    </section>
  );
}

/** Exactly what would be allowed. The title is the agent's own wording, so it never stands in for that. */
function Subject({
  question,
  root,
  onOpenDiff,
}: Pick<PermissionCardProps, 'question' | 'onOpenDiff'> & { root: string }): ReactNode {
  const plan = planIn(question);
  if (plan) {
    return (
      <Scrollable className="subject proposal">
        <Markdown text={revealHidden(plan)} />
      </Scrollable>
    );
  }
  const { id, title, action, diffs = [], detail } = question;
  const paths = 'paths' in action ? action.paths : action.kind === 'workdir' ? [action.path] : [];
  const undiffed = paths.filter((path) => !diffs.some((diff) => diff.path === path));
  const isSaid = action.kind === 'command' || 'goal' in action;
  const unexplained = action.kind === 'tool' || (!isSaid && paths.length + diffs.length === 0);
  return (
    <div className="subject">
      {action.kind === 'command' && <pre className="command">{revealHidden(action.command)}</pre>}
      {action.kind === 'command' && action.cwd !== root && (
        <div className="places">in {relativeTo(root, action.cwd)}</div>
      )}
      {unexplained && <pre>{revealHidden(withRelativePaths(root, title))}</pre>}
      {'name' in action && !title.includes(action.name) && <pre>{revealHidden(action.name)}</pre>}
      {undiffed.length > 0 && (
        <div className="places">
          {undiffed.map((path) => (
            <FileLink key={path} path={path} />
          ))}
        </div>
      )}
      {diffs.map((diff, index) => (
        <Diff
          key={index}
          id={`${id} diff ${index}`}
          diff={diff}
          foldedLines={DIFF_LINES}
          onOpen={() => onOpenDiff(diff)}
        />
      ))}
      {detail && diffs.length === 0 && <pre>{revealHidden(detail)}</pre>}
    </div>
  );
}
