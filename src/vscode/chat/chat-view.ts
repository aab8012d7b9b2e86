import type { Mail } from '../../org/mail';
import type { AgentView } from '../../org/view';
import type { PermissionRequest } from '../../permissions/action';
import { oneLine } from '../../system/excerpt';
import { titleOf } from '../wording';

export interface Member {
  key: number;
  title: string;
}

/** The part of a chat that is not its transcript. It is sent whole at each change, so it holds no long text. */
export interface ChatView extends Omit<AgentView, 'task' | 'queued'> {
  title: string;
  /** From the EA down to the agent's parent. */
  superiors: Member[];
  queued: Mail[];
}

export interface Question extends PermissionRequest {
  asker: Member & Pick<AgentView, 'backendLabel' | 'workdir'>;
}

type Agents = ReadonlyMap<number, AgentView>;

const QUEUED_PREVIEW = 300;

function superiorsOf(agents: Agents, agent: AgentView): AgentView[] {
  const parent = agent.parent === undefined ? undefined : agents.get(agent.parent);
  return parent ? [...superiorsOf(agents, parent), parent] : [];
}

export function chatView(agents: Agents, agent: AgentView): ChatView {
  const view = {
    ...agent,
    title: titleOf(agent),
    superiors: superiorsOf(agents, agent).map((superior) => ({ key: superior.key, title: titleOf(superior) })),
    queued: agent.queued.map(({ id, from, purpose, text }) => ({
      id,
      from,
      purpose,
      text: oneLine(text, QUEUED_PREVIEW),
    })),
  };
  delete view.task;
  return view;
}

/** What this agent and those under it are asking. */
export function questionsFor(agents: Agents, requests: Iterable<PermissionRequest>, key: number): Question[] {
  return [...requests].flatMap((request) => {
    const asker = agents.get(request.agent);
    if (!asker || ![asker, ...superiorsOf(agents, asker)].some((agent) => agent.key === key)) return [];
    const { backendLabel, workdir } = asker;
    return { ...request, asker: { key: asker.key, title: titleOf(asker), backendLabel, workdir } };
  });
}
