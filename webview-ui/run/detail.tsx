import type { ReactNode } from 'react';
import type { RunHead, TaskView } from '../../src/teams/view';
import { CopyButton } from '../shared/copy-button';
import { Icon, IconButton } from '../shared/icon';
import { Link } from '../shared/links';
import { Markdown } from '../shared/markdown';
import { plainOutput } from '../shared/output';
import { changeLook } from '../shared/wording/changes';
import { count, spendDetail, spendText } from '../shared/wording/figures';
import { useRun } from './run-context';
import { standingOf, STANDINGS } from './standing';
import { timeTaken } from './tasks/task-facts';

const PREVIEW_LENGTH = 2000;
const LISTED_DEPENDENCIES = 30;
const LISTED_TASKS = 200;

interface DetailProps {
  run: RunHead;
  tasks: ReadonlyMap<string, TaskView>;
  selected?: string;
}

/** The selected task; or else the plan that is to be judged, or the final answer. */
export function Detail({ run, tasks, selected }: DetailProps): ReactNode {
  const task = tasks.get(selected ?? '');
  if (task) return <Task key={task.id} {...{ run, task, tasks }} />;
  if (run.plan !== undefined) return <Plan tasks={[...tasks.values()]} />;
  if (!run.output) return null;
  return (
    <section className="detail" aria-label="Final answer" tabIndex={0}>
      <h2>Final answer</h2>
      <Output label="Copy Answer" text={run.output} />
    </section>
  );
}

function Plan({ tasks }: { tasks: TaskView[] }): ReactNode {
  return (
    <section className="detail" aria-label="Plan" tabIndex={0}>
      <h2>Plan</h2>
      {tasks.slice(0, LISTED_TASKS).map(({ id, assignee = 'Unassigned', description }) => (
        <div key={id} className="step">
          <strong>{id}</strong> <span className="dim small">{assignee}</span>
          <p className="verbatim">{description}</p>
        </div>
      ))}
      {tasks.length > LISTED_TASKS && <p className="dim">And {count(tasks.length - LISTED_TASKS, 'more task')}.</p>}
    </section>
  );
}

function Task({ run, task, tasks }: DetailProps & { task: TaskView }): ReactNode {
  const actions = useRun();
  const { id, status, assignee, attempts, dependsOn, preview, landing } = task;
  const change = landing && changeLook(landing);
  const { label, icon, tone } = STANDINGS[standingOf(task)];
  const key = attempts.length > 0 ? run.members.find(({ name }) => name === assignee)?.key : undefined;
  const [taken, spend] = [timeTaken(task), spendText(task.spend)];
  // One that a dependency took down comes back with that dependency.
  const isReady = dependsOn.every((needed) => tasks.get(needed)?.status === 'completed');
  const canRetry = isReady && ['failed', 'cancelled', 'interrupted', 'held'].includes(standingOf(task));
  const error = task.error ?? (status === 'retrying' ? attempts.at(-1)?.error : undefined);
  const earlier = attempts.slice(0, status === 'retrying' || task.error ? -1 : undefined);
  const close = () => actions.set({ selected: undefined });
  return (
    <section className="detail" aria-label={`Task ${id}`} tabIndex={0}>
      <div className="detail-head">
        <h2>{id}</h2>
        <IconButton icon="close" label={run.output ? 'Close and Show the Final Answer' : 'Close'} onClick={close} />
      </div>
      <div className="facts">
        <span className="state">
          <Icon name={icon} tone={tone} />
          {label}
        </span>
        <span>{assignee ?? 'Unassigned'}</span>
        {taken && <span>{taken}</span>}
        {attempts.length > 1 && <span>{count(attempts.length, 'attempt')}</span>}
        {spend && <span title={spendDetail(task.spend)}>{spend}</span>}
      </div>
      {change && (
        <div className="facts">
          <span className="state" title={landing.branch}>
            <Icon name={change.icon} tone={change.tone} />
            {change.label}
          </span>
          {[landing.reason, ...landing.flags].map((note) => note && <span key={note}>{note}</span>)}
        </div>
      )}
      {(canRetry || key !== undefined) && (
        <div className="buttons">
          {landing && landing.status !== 'empty' && (
            <button
              className={landing.status === 'pending' ? 'primary' : 'secondary'}
              onClick={() => actions.act('review', { change: landing.change })}
            >
              Review Change
            </button>
          )}
          {canRetry && (
            <button className="primary" onClick={() => actions.act('retry', { task: id })}>
              Retry
            </button>
          )}
          {key !== undefined && (
            <button className="secondary" onClick={() => actions.act('openChat', { key })}>
              Open Chat
            </button>
          )}
        </div>
      )}
      {error && (
        <>
          <h3>Error</h3>
          <pre className="task-error verbatim">{plainOutput(error)}</pre>
        </>
      )}
      <h3>Description</h3>
      <Markdown text={task.description} />
      {dependsOn.length > 0 && (
        <>
          <h3>Depends on</h3>
          <div className="dependencies">
            {dependsOn.slice(0, LISTED_DEPENDENCIES).map((needed, index) => (
              <Link key={index} title={`Show ${needed}`} onOpen={() => actions.set({ selected: needed })}>
                {needed}
              </Link>
            ))}
            {dependsOn.length > LISTED_DEPENDENCIES && <span>and {dependsOn.length - LISTED_DEPENDENCIES} more</span>}
          </div>
        </>
      )}
      {preview.trim() !== '' && (
        <>
          <div className="detail-head">
            <h3>Output</h3>
            <Link title="Open it in an editor" onOpen={() => actions.act('openOutput', { task: id })}>
              Open in Editor
            </Link>
          </div>
          <Output label="Copy Output" text={preview} />
          {preview.length >= PREVIEW_LENGTH && (
            <p className="dim small">This is only the {task.error === undefined ? 'start' : 'end'} of it.</p>
          )}
        </>
      )}
      {earlier.map(
        (attempt, index) =>
          attempt.error && (
            <details key={index}>
              <summary>Attempt {index + 1} failed</summary>
              <pre className="task-error verbatim">{plainOutput(attempt.error)}</pre>
            </details>
          ),
      )}
    </section>
  );
}

function Output({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <div className="output">
      <Markdown text={plainOutput(text)} />
      <CopyButton label={label} text={() => text} />
    </div>
  );
}
