import type { Overview } from '../agents/overview';
import type { AgentView } from '../agents/view';
import type { Problem } from '../config/problem';
import type { PermissionRequest } from '../permissions/action';
import type { RunSummary } from '../teams/view';
import type { OrgMessage } from './topics';

/** A view's copy of the `org` topic. */
export class Mirror {
  readonly agents = new Map<number, AgentView>();
  readonly requests = new Map<string, PermissionRequest>();
  readonly runs = new Map<string, RunSummary>();
  problems: Problem[] = [];
  /** Absent before the first snapshot. */
  overview: Overview | undefined;

  apply(message: OrgMessage): void {
    switch (message.kind) {
      case 'snapshot':
        this.agents.clear();
        this.requests.clear();
        this.overview = message.overview;
        this.runs.clear();
        for (const run of message.runs) this.runs.set(run.id, run);
        for (const agent of message.agents) this.agents.set(agent.key, agent);
        for (const request of message.requests) this.requests.set(request.id, request);
        this.problems = message.problems;
        break;
      case 'agents':
        for (const agent of message.changed) this.agents.set(agent.key, agent);
        for (const key of message.removed) this.agents.delete(key);
        break;
      case 'overview':
        this.overview = message.overview;
        break;
      case 'run':
        this.runs.set(message.run.id, message.run);
        break;
      case 'request':
        this.requests.set(message.request.id, message.request);
        break;
      case 'answered':
        this.requests.delete(message.id);
        break;
      case 'problems':
        this.problems = message.problems;
    }
  }

  nameOf(key: number): string {
    return this.agents.get(key)?.name ?? `#${key}`;
  }
}
