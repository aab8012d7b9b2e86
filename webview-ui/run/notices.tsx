import type { ReactNode } from 'react';
import type { RunHead } from '../../src/teams/view';
import type { Calls, MemberNeed } from '../../src/vscode/team/protocol';
import { ConsentButtons } from '../shared/consent-buttons';
import { Icon } from '../shared/icon';
import { Scrollable } from '../shared/scrollable';
import type { Tone } from '../shared/wording/agents';
import { PHASES } from '../shared/wording/runs';
import { useRun } from './run-context';

/** What waits for the user, and what went wrong with the run as a whole. */
export function Notices({ run, needs }: { run: RunHead; needs: MemberNeed[] }): ReactNode {
  const actions = useRun();
  const { icon, tone = 'error' } = PHASES[run.phase];
  const command = (name: Calls['command']['params']['name'], label: string, look = 'secondary') => (
    <button className={look} onClick={() => actions.act('command', { name })}>
      {label}
    </button>
  );
  return (
    <>
      {run.phase === 'approval' && (
        <Notice icon="checklist" tone="warning" text="No task starts until you approve this plan.">
          <ConsentButtons>
            {command('approvePlan', 'Approve', 'primary')}
            {command('editPlan', 'Edit')}
            {command('cancelRun', 'Cancel')}
          </ConsentButtons>
        </Notice>
      )}
      {run.phase === 'planned' && (
        <Notice icon="checklist" tone="info" text="This is only a plan. None of its tasks has run.">
          <ConsentButtons>
            {command('runPlan', 'Run', 'primary')}
            {command('editPlan', 'Open Plan')}
            {command('savePlan', 'Save as Team File…')}
          </ConsentButtons>
        </Notice>
      )}
      {needs.map(({ key, title, summary }) => (
        <Notice key={key} icon="bell-dot" tone="warning" text={`${title}: ${summary.toLowerCase()}.`}>
          <div className="buttons">
            <button className="primary" onClick={() => actions.act('openChat', { key })}>
              Open Chat
            </button>
          </div>
        </Notice>
      ))}
      {run.error && run.phase !== 'cancelled' && <Notice icon={icon} tone={tone} text={run.error} />}
      {run.warnings.map((warning, index) => (
        <Notice key={index} icon="warning" tone="warning" text={warning} />
      ))}
    </>
  );
}

interface NoticeProps {
  icon: string;
  tone: Tone;
  text: string;
  children?: ReactNode;
}

function Notice({ icon, tone, text, children }: NoticeProps): ReactNode {
  return (
    <div className={children ? `card attention attention-${tone} notice` : 'notice'} role="alert">
      <div className="remark">
        <Icon name={icon} tone={tone} />
        <Scrollable className="verbatim cause">{text}</Scrollable>
      </div>
      {children}
    </div>
  );
}
