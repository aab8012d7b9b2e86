import type { ReactNode } from 'react';
import type { Problem } from '../../../src/config/problem';
import type { Hold } from '../../../src/org/view';
import type { ChatView } from '../../../src/vscode/chat/chat-view';
import type { Question } from '../../../src/vscode/chat/questions';
import { Icon } from '../../shared/icon';
import { PermissionCard } from '../../shared/request/permission-card';
import { Scrollable } from '../../shared/scrollable';
import { remedyFor, stateOf } from '../../shared/wording/agents';
import { useChat } from '../chat-context';
import { AgentLink } from '../parts/links';
import { setPage } from '../state';

interface Props {
  view: ChatView;
  questions: Question[];
  problems: Problem[];
}

/** A card for each thing that waits for the user. */
export function Waiting({ view, questions, problems }: Props): ReactNode {
  return (
    <>
      {questions.length > 1 && <div className="dim small">{questions.length} requests are waiting for you</div>}
      <div className="waiting">
        {questions.map((question) => (
          <Request key={question.id} question={question} />
        ))}
        {view.hold && !view.killed && <HoldCard view={view} hold={view.hold} />}
        {view.symptom && !view.hold && !view.killed && <SymptomCard view={view} />}
        {problems.map((problem) => (
          <ProblemCard key={problem.message} problem={problem} />
        ))}
      </div>
    </>
  );
}

function Request({ question }: { question: Question }): ReactNode {
  const chat = useChat();
  return (
    <PermissionCard
      question={question}
      onOpenDiff={(diff) => chat.act('openDiff', { diff, applied: false })}
      onAnswer={async (reply) => {
        const taken = await chat.attempt('answer', reply);
        if (taken) setPage({ focusWanted: true });
        return taken;
      }}
    >
      <AgentLink agent={question.asker} />
    </PermissionCard>
  );
}

function SymptomCard({ view }: { view: ChatView }): ReactNode {
  const { label, icon, tone } = stateOf(view);
  return (
    <section className={`card attention attention-${tone ?? 'info'}`} role="alert" aria-label={label}>
      <div className="card-head">
        <Icon name={icon} tone={tone} />
        <Scrollable className="verbatim cause">{view.symptom}</Scrollable>
      </div>
    </section>
  );
}

function HoldCard({ view, hold }: { view: ChatView; hold: Hold }): ReactNode {
  const chat = useChat();
  const { label, icon, tone } = stateOf(view);
  return (
    <section className={`card attention attention-${tone ?? 'info'}`} role="alert" aria-label={label}>
      <div className="card-head">
        <Icon name={icon} tone={tone} />
        <strong>{label}</strong>
      </div>
      <Scrollable className="verbatim cause">{hold.message}</Scrollable>
      <div className="buttons">
        {view.signingIn ? (
          <button className="secondary" onClick={() => chat.act('stop', {})}>
            Cancel
          </button>
        ) : (
          <button className="primary" onClick={() => chat.act('command', { name: 'fixAgent' })}>
            {remedyFor(hold)}
          </button>
        )}
        {hold.kind === 'limited' && hold.fallback === undefined && (
          <button className="secondary" onClick={() => chat.act('command', { name: 'handOver' })}>
            Hand Over…
          </button>
        )}
      </div>
    </section>
  );
}

function ProblemCard({ problem: { message, file, budget } }: { problem: Problem }): ReactNode {
  const chat = useChat();
  return (
    <section className="card attention attention-error" role="alert">
      <div className="card-head">
        <Icon name="error" tone="error" />
        <strong>Work in this folder is on hold</strong>
      </div>
      <Scrollable className="verbatim cause">{message}</Scrollable>
      {budget && (
        <div className="buttons">
          <button className="primary" onClick={() => chat.act('command', { name: 'resetBudget' })}>
            Reset Budget
          </button>
          <button className="secondary" onClick={() => chat.act('command', { name: 'openSettings' })}>
            Open Settings
          </button>
        </div>
      )}
      {file && (
        <div className="buttons">
          <button className="primary" onClick={() => chat.act('openFile', { path: file })}>
            Open File
          </button>
        </div>
      )}
    </section>
  );
}
