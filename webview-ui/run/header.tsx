import type { ReactNode } from 'react';
import type { RunHead } from '../../src/teams/view';
import { ConsentButtons } from '../shared/consent-buttons';
import { Icon, IconButton } from '../shared/icon';
import { Meter } from '../shared/meter';
import { duration, moment, spendDetail } from '../shared/wording/figures';
import { isActive, isResumable, progressText, runSpendText } from '../shared/wording/runs';
import { useLatestMoment } from './clock';
import { useRun } from './run-context';
import type { ShownRun } from './standing';

export function Header({ run, look }: ShownRun): ReactNode {
  const actions = useRun();
  const { label, icon, tone } = look;
  const { file, goal, tasks } = run;
  const [progress, spend] = [progressText(run), runSpendText(run)];
  const share = (amount: number) => amount / (tasks.total || 1);
  return (
    <header className="run-head">
      <div className="run-title">
        <h1 className="ellipsis">{run.name}</h1>
        <div className="facts">
          <span className="state">
            <Icon name={icon} tone={tone} />
            {label}
          </span>
          {progress && <span>{progress}</span>}
          <Elapsed run={run} />
          {spend && <span title={spendDetail(run.spend)}>{spend}</span>}
        </div>
        <div className="buttons">
          {isActive(run) && run.phase !== 'approval' && (
            <button className="secondary" onClick={() => actions.act('command', { name: 'cancelRun' })}>
              Cancel
            </button>
          )}
          {isResumable(run) && (
            <ConsentButtons>
              <button
                className="primary"
                title="Run all that is unfinished"
                onClick={() => actions.act('command', { name: 'resumeRun' })}
              >
                Resume
              </button>
            </ConsentButtons>
          )}
          {file !== undefined && (
            <IconButton
              icon="go-to-file"
              label="Open Team File"
              onClick={() => actions.act('openFile', { path: file })}
            />
          )}
        </div>
      </div>
      {goal && (
        <p className="goal" title={goal}>
          {goal}
        </p>
      )}
      <Meter
        parts={[
          { share: share(tasks.completed), tone: 'success' },
          { share: share(tasks.failed), tone: 'error' },
        ]}
      />
    </header>
  );
}

function Elapsed({ run }: { run: RunHead }): ReactNode {
  const elapsed = useLatestMoment(run) - run.startedAt;
  const shown = isActive(run) ? Math.round(elapsed / 1000) * 1000 : elapsed;
  return <span title={`Started ${moment(run.startedAt)}`}>{duration(shown)}</span>;
}
