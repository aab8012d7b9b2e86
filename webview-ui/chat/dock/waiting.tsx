import type { ReactNode } from 'react';
import type { Hold } from '../../../src/agents/view';
import type { Problem } from '../../../src/config/problem';
import type { ChatView } from '../../../src/vscode/chat/chat-view';
import { Icon } from '../../shared/icon';
import { Scrollable } from '../../shared/scrollable';
import { isEa, isReplacedByNext, remedyFor, stateOf } from '../../shared/wording/agents';
import { useChat } from '../chat-context';

/** A card for each thing, other than a request, that keeps the agent from working. */
export function Waiting({ view, problems }: { view: ChatView; problems: Problem[] }): ReactNode {
  return (
    <div className="waiting">
      {view.hold && !view.killed && <HoldCard view={view} hold={view.hold} />}
      {view.symptom && !view.hold && !view.killed && <SymptomCard view={view} />}
      {problems.map((problem) => (
        <ProblemCard key={problem.message} problem={problem} />
      ))}
    </div>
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
  const hasFailedMail = (view.failedMail?.length ?? 0) > 0;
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
        {view.modelIsSetting && (hold.kind === 'failed' || hold.kind === 'sign-in') && (
          <button className="secondary" onClick={() => chat.act('command', { name: 'setModel' })}>
            Change Model…
          </button>
        )}
        {isEa(view) && hold.kind === 'missing' && hold.install !== undefined && (
          <button className="secondary" onClick={() => chat.act('command', { name: 'chooseBackend' })}>
            Use Another Agent…
          </button>
        )}
        {hasFailedMail && (
          <button className="secondary" onClick={() => chat.act('dropFailed', {})}>
            Drop Message
          </button>
        )}
      </div>
      {hasFailedMail && isReplacedByNext(hold) && (
        <div className="dim small">If you send a new message, it replaces the one that failed.</div>
      )}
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
