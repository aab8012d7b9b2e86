import { Fragment, type ReactNode } from 'react';
import type { ChatGoal } from '../../../src/vscode/chat/goal-feed';
import type { Calls } from '../../../src/vscode/chat/protocol';
import { ConsentButtons } from '../../shared/consent-buttons';
import { Icon, IconButton } from '../../shared/icon';
import { VERDICT_LOOKS } from '../../shared/wording/changes';
import { duration } from '../../shared/wording/figures';
import { useChat } from '../chat-context';

export function Result({ goal }: { goal: ChatGoal }): ReactNode {
  const { problems, flags, edits, commits, evidence } = goal;
  const edited =
    edits.length > 0 ? [`These were changed in your own folder, and are unverified: ${edits.join(', ')}`] : [];
  return (
    <ul aria-label="Result">
      {[...problems, ...flags, ...edited].map((text, at) => (
        <li key={at}>
          <Icon name="warning" tone="warning" />
          <span>{text}</span>
        </li>
      ))}
      {commits.map(({ commit, subject }) => (
        <li key={commit}>
          <Icon name="git-commit" />
          <span className="ellipsis" title={subject}>
            {subject}
          </span>
          <code className="dim small state">{commit.slice(0, 7)}</code>
        </li>
      ))}
      {commits.length > 0 && (
        <li>
          <Icon name={evidence ? 'pass' : 'warning'} tone={evidence ? 'success' : 'warning'} />
          {evidence ? (
            <span title={evidence.output}>
              <code>{evidence.commands.join(' && ')}</code> passed in {duration(evidence.seconds * 1000)}.
            </span>
          ) : (
            <span>No tests have passed on it.</span>
          )}
        </li>
      )}
      <Opinions goal={goal} />
    </ul>
  );
}

function Opinions({ goal: { reviews, contests } }: { goal: ChatGoal }): ReactNode {
  return (
    <>
      {reviews.map(({ text, verdict }, at) => (
        <li key={at}>
          <Icon name={VERDICT_LOOKS[verdict].icon} tone={VERDICT_LOOKS[verdict].tone} />
          <span className="said">{text}</span>
        </li>
      ))}
      {contests.map(({ attempts, reasons }, at) => (
        <Fragment key={at}>
          {attempts.map(({ change, backend, isChosen, text }) => (
            <li key={change}>
              <Icon name={isChosen ? 'star-full' : 'git-pull-request-closed'} />
              <strong>{backend}</strong>
              <span className={isChosen ? 'said' : 'ellipsis dim'} title={text}>
                {isChosen ? `Chosen. ${reasons}` : text}
              </span>
            </li>
          ))}
        </Fragment>
      ))}
    </>
  );
}

export function GoalActions({ goal }: { goal: ChatGoal }): ReactNode {
  const { id, status, branch, target, pull, pullRequest, lacksSignIn, hasSpare } = goal;
  const chat = useChat();
  const button = (name: Calls['goalCommand']['params']['name'], label: string, isFirst = false): ReactNode => (
    <button className={isFirst ? 'primary' : 'secondary'} onClick={() => chat.act('goalCommand', { name, id })}>
      {label}
    </button>
  );
  const isStuck = status === 'needs-you' || status === 'failed';
  if (status !== 'ready' && status !== 'in-review' && !isStuck) return null;
  return (
    <ConsentButtons>
      {isStuck && (lacksSignIn ? button('signInToGitHub', 'Sign In', true) : button('resumeGoal', 'Resume Goal', true))}
      {pullRequest !== undefined && button('openPullRequest', 'Open Pull Request', !isStuck)}
      {branch !== undefined && button('reviewGoal', 'Review', status === 'ready')}
      {hasSpare && button('compareAttempts', 'Compare Attempts')}
      {branch !== undefined && button('tryGoal', 'Try It')}
      {branch !== undefined && status === 'ready' && button('landGoal', `Land on ${target ?? 'Your Branch'}`)}
      {branch !== undefined && status === 'ready' && !pull && button('createPullRequest', 'Create Pull Request')}
      <IconButton
        icon="trash"
        label="Discard Goal…"
        onClick={() => chat.act('goalCommand', { name: 'discardGoal', id })}
      />
    </ConsentButtons>
  );
}
