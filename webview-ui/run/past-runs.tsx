import { useEffect, useState, type ReactNode } from 'react';
import type { RunSummary } from '../../src/teams/view';
import { Icon } from '../shared/icon';
import { duration, moment } from '../shared/wording/figures';
import { PHASES, progressText, runSpendText } from '../shared/wording/runs';
import { useRun } from './run-context';

export function PastRuns({ current }: { current: RunSummary }): ReactNode {
  const actions = useRun();
  const [runs, setRuns] = useState<RunSummary[]>([]);
  useEffect(() => {
    void actions.ask('listRuns', {}).then((answer) => setRuns(answer?.result ?? []));
  }, [actions]);
  return (
    <ul className="past-runs">
      {runs.map((run) => (
        <li key={run.id}>{run.id === current.id ? <Row run={current} isCurrent /> : <Row run={run} />}</li>
      ))}
    </ul>
  );
}

function Row({ run, isCurrent }: { run: RunSummary; isCurrent?: boolean }): ReactNode {
  const actions = useRun();
  const { id, name, goal, phase, startedAt, endedAt } = run;
  const { label, icon, tone } = PHASES[phase];
  const facts = [label, progressText(run), endedAt !== undefined && duration(endedAt - startedAt), runSpendText(run)];
  const open = () => (isCurrent ? actions.set({ tab: 'Tasks' }) : actions.act('showRun', { id }));
  return (
    <button aria-current={isCurrent} onClick={open}>
      <Icon name={icon} tone={tone} />
      <span className="ellipsis">
        <strong>{name}</strong> {goal}
      </span>
      <span className="dim small">{moment(startedAt)}</span>
      <span className="ellipsis dim small outcome">{facts.filter(Boolean).join(' · ')}</span>
    </button>
  );
}
