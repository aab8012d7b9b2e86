import type { ReactNode } from 'react';
import type { ChatView } from '../../../src/vscode/chat/chat-view';
import { Failure } from '../../shared/failure';
import { GoalCard } from '../goal/goal-card';
import { AgentLink } from '../parts/links';
import { setPage, type PageState } from '../state';
import { Prompt } from './prompt';
import { Queue } from './queue';
import { Requests } from './requests';
import { Waiting } from './waiting';

/** What waits for the user, and the prompt box. It stays in view while the transcript scrolls. */
export function Dock({ view, state }: { view: ChatView; state: PageState }): ReactNode {
  const { questions, problems, failure, selection, focusWanted } = state;
  return (
    <footer className="column">
      {state.goal && <GoalCard goal={state.goal} isInTheWay={questions.length > 0} />}
      <Waiting {...{ view, problems }} />
      {view.queued.length > 0 && <Queue view={view} />}
      {failure && <Failure message={failure} onDismiss={() => setPage({ failure: undefined })} />}
      {/* Whatever came and went between these and the prompt box would move them. */}
      <Requests questions={questions} />
      {view.killed ? <Ended view={view} /> : <Prompt {...{ view, selection, focusWanted }} />}
    </footer>
  );
}

function Ended({ view }: { view: ChatView }): ReactNode {
  const ea = view.superiors[0];
  return (
    <div className="card ended dim">
      {view.title} has ended, so this chat is read-only.{' '}
      {ea && (
        <>
          Back to <AgentLink agent={ea} />
        </>
      )}
    </div>
  );
}
