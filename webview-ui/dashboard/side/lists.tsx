import type { ReactNode } from 'react';
import type { EventView, ProjectView } from '../../../src/agents/overview';
import type { RunSummary } from '../../../src/teams/view';
import { Icon, IconButton } from '../../shared/icon';
import { Meter } from '../../shared/meter';
import { moment, span } from '../../shared/wording/figures';
import { cadenceOf, projectProgress, receiverOf } from '../../shared/wording/overview';
import { PHASES, progressText, runSpendText } from '../../shared/wording/runs';
import { useDashboard } from '../dashboard-context';
import { Section } from './section';

export function Projects({ projects }: { projects: ProjectView[] }): ReactNode {
  const dashboard = useDashboard();
  const add = <IconButton icon="add" label="Add Project" onClick={() => dashboard.run('addProject')} />;
  return (
    <Section title="Projects" action={add} empty="No project is open.">
      {projects.map((project) => (
        <li key={project.id}>
          <Icon name="project" />
          <div className="item">
            <div className="ellipsis" title={project.name}>
              {project.name}
            </div>
            <div className="line dim small">
              {projectProgress(project)}
              {project.tasks.total > 0 && (
                <Meter parts={[{ share: project.tasks.done / project.tasks.total, tone: 'success' }]} />
              )}
            </div>
          </div>
          <IconButton
            icon="check"
            label={`Complete ${project.name}`}
            onClick={() => dashboard.run('completeProject', { project: project.id })}
          />
        </li>
      ))}
    </Section>
  );
}

export function Runs({ runs }: { runs: RunSummary[] }): ReactNode {
  const dashboard = useDashboard();
  const start = <IconButton icon="play" label="Run Team" onClick={() => dashboard.run('runTeam')} />;
  return (
    <Section title="Team runs" action={start} empty="No team has run yet.">
      {runs.map((run) => {
        const { label, icon, tone } = PHASES[run.phase];
        return (
          <li key={run.id}>
            <Icon name={icon} tone={tone} />
            <button
              className="item"
              title={run.goal ?? `Started ${moment(run.startedAt)}`}
              onClick={() => dashboard.run('openRun', { run: run.id })}
            >
              <div className="ellipsis link">{run.name}</div>
              <div className="line dim small">
                <span className="ellipsis">
                  {[label, progressText(run), runSpendText(run)].filter(Boolean).join(' · ')}
                </span>
                {run.tasks.total > 0 && (
                  <Meter parts={[{ share: run.tasks.completed / run.tasks.total, tone: tone ?? 'info' }]} />
                )}
              </div>
            </button>
          </li>
        );
      })}
    </Section>
  );
}

export function Events({ events, now }: { events: EventView[]; now: number }): ReactNode {
  const dashboard = useDashboard();
  const add = <IconButton icon="add" label="Schedule Event" onClick={() => dashboard.run('scheduleEvent')} />;
  return (
    <Section title="Events" action={add} empty="Nothing is scheduled.">
      {events.map((event) => {
        const { id, payload, due } = event;
        const cadence = cadenceOf(event);
        return (
          <li key={id}>
            <Icon name={cadence ? 'sync' : 'calendar'} />
            <div className="item" title={`${payload}\nNext: ${moment(due)}`}>
              <div className="ellipsis">{payload}</div>
              <div className="ellipsis dim small">
                {[due > now ? `in ${span(due - now)}` : 'now', cadence, `to ${receiverOf(event)}`]
                  .filter(Boolean)
                  .join(' · ')}
              </div>
            </div>
            <IconButton icon="close" label="Cancel Event" onClick={() => dashboard.run('cancelEvent', { event: id })} />
          </li>
        );
      })}
    </Section>
  );
}
