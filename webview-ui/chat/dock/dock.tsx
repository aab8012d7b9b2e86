import type { ReactNode } from 'react';
import type { Problem } from '../../../src/config/problem';
import type { Mail } from '../../../src/org/mail';
import type { Hold } from '../../../src/org/view';
import type { ChatView, Question } from '../../../src/vscode/chat/chat-view';
import { useChat } from '../chat-context';
import { Failure } from '../../shared/failure';
import { Icon, IconButton } from '../../shared/icon';
import { AgentLink } from '../parts/links';
import { setPage, type PageState } from '../state';
import { remedyFor, stateOf } from '../../shared/wording/agents';
import { PURPOSES, senderTitle } from '../../shared/wording/mail';
import { PermissionCard } from '../../shared/request/permission-card';
import { Prompt } from './prompt';

/** What waits for the user, and the prompt box. It stays in view while the transcript scrolls. */
export function Dock({ view, state }: { view: ChatView; state: PageState }): ReactNode {
  const { questions, problems, failure, selection, focusWanted } = state;
  return (
    <footer className="column">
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
      {view.queued.length > 0 && (
        <ul className="queue" aria-label="Queued messages">
          {view.queued.map((mail) => (
            <QueuedMail key={mail.id} mail={mail} />
          ))}
        </ul>
      )}
      {failure && <Failure message={failure} onDismiss={() => setPage({ failure: undefined })} />}
      {view.killed ? <Ended view={view} /> : <Prompt {...{ view, selection, focusWanted }} />}
    </footer>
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
        <span className="verbatim cause">{view.symptom}</span>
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
      <div className="verbatim cause">{hold.message}</div>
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
      </div>
    </section>
  );
}

function ProblemCard({ problem: { message, file } }: { problem: Problem }): ReactNode {
  const chat = useChat();
  return (
    <section className="card attention attention-error" role="alert">
      <div className="card-head">
        <Icon name="error" tone="error" />
        <strong>Work in this folder is on hold</strong>
      </div>
      <div className="verbatim cause">{message}</div>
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

function QueuedMail({ mail: { id, from, purpose, text } }: { mail: Mail }): ReactNode {
  const chat = useChat();
  return (
    <li>
      <Icon name="history" />
      <span className="dim">Queued</span>
      <span className="ellipsis" title={text}>
        {from.kind !== 'user' && `${PURPOSES[purpose].label} from ${senderTitle(from)}: `}
        {text}
      </span>
      {from.kind === 'user' && (
        <IconButton icon="close" label="Remove from Queue" onClick={() => chat.act('withdraw', { id })} />
      )}
    </li>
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
