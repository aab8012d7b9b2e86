import type { ReactNode } from 'react';
import type { ChatGoal, Part } from '../../../src/vscode/chat/goal-feed';
import { Icon, IconButton } from '../../shared/icon';
import { goalLook } from '../../shared/wording/goals';
import { useChat } from '../chat-context';
import { AgentLink } from '../parts/links';
import { PullRequest } from './pull-request';
import { GoalActions, Result } from './result';

/** The goal's plan while it is at work, and then its result. It folds by itself while a request needs the room, and once it is over. */
export function GoalCard({ goal, isInTheWay }: { goal: ChatGoal; isInTheWay: boolean }): ReactNode {
  const { label, icon, tone } = goalLook(goal);
  const { status, parts, spent, title } = goal;
  const isOver = status === 'landed' || status === 'discarded' || status === 'answered';
  const done = parts.filter(({ look }) => look.tone === 'success').length;
  const facts = [status === 'working' && `${done} of ${parts.length} done`, spent].filter(Boolean).join(' · ');
  return (
    <section className="card goal" aria-label={`Goal: ${title}`}>
      <details open={!isOver && !isInTheWay}>
        <summary>
          <Icon name={icon} tone={tone} />
          <strong role="status">{label}</strong>
          <span className="ellipsis">{title}</span>
          <span className="dim small">{facts}</span>
          <Icon name="chevron-down" />
        </summary>
        <div className="goal-body" tabIndex={0} role="group" aria-label="Plan and result">
          {status !== 'ready' && status !== 'in-review' && status !== 'landed' && (
            <ul aria-label="Plan">
              {parts.map((part, at) => (
                <PartRow key={part.key ?? `past ${at}`} part={part} />
              ))}
            </ul>
          )}
          {goal.pull && <PullRequest pull={goal.pull} url={goal.pullRequest} />}
          {status !== 'working' && !isInTheWay && <Result goal={goal} />}
        </div>
      </details>
      {!isInTheWay && <GoalActions goal={goal} />}
    </section>
  );
}

function PartRow({ part: { key, name, task, look, activity, can } }: { part: Part }): ReactNode {
  const chat = useChat();
  return (
    <li>
      <Icon name={look.icon} tone={look.tone} />
      {key === undefined ? <strong>{name}</strong> : <AgentLink agent={{ key, title: name }} />}
      <span className="ellipsis" title={task}>
        {task}
      </span>
      <span className="ellipsis dim small state" title={activity}>
        {activity ?? look.label}
      </span>
      {can && key !== undefined && (
        <IconButton
          icon={can === 'stop' ? 'debug-stop' : 'debug-continue'}
          label={`${can === 'stop' ? 'Stop' : 'Resume'} ${name}`}
          onClick={() => chat.act('steerWorker', { key, to: can })}
        />
      )}
    </li>
  );
}
