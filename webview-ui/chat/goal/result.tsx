import type { ReactNode } from 'react';
import type { ChatGoal } from '../../../src/vscode/chat/goal-feed';
import type { Calls } from '../../../src/vscode/chat/protocol';
import { ConsentButtons } from '../../shared/consent-buttons';
import { Icon, IconButton } from '../../shared/icon';
import { duration } from '../../shared/wording/figures';
import { useChat } from '../chat-context';

export function Result({ goal: { problems, flags, edits, commits, evidence } }: { goal: ChatGoal }): ReactNode {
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
    </ul>
  );
}

export function GoalActions({ goal }: { goal: ChatGoal }): ReactNode {
  const { id, status, branch, target, pull, pullRequest, lacksSignIn } = goal;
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
