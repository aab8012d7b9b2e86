import type { AgentView } from '../../agents/view';
import { BUILTIN_LABEL } from '../../backends/builtin/backend';
import type { Mail } from '../../chat/mail';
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
  /** See `followsSetting`. */
  modelIsSetting: boolean;
}

export type Agents = ReadonlyMap<number, AgentView>;

const QUEUED_PREVIEW = 300;

/** From the EA down. */
export function superiorsOf(agents: Agents, agent: AgentView): AgentView[] {
  const parent = agents.get(agent.reportsTo ?? agent.parent ?? -1);
  return parent ? [...superiorsOf(agents, parent), parent] : [];
}

/** The built-in agent has no list of models. Its own is a setting, unless its spawner or its team named one. */
export function followsSetting({ backendLabel, model, run }: AgentView): boolean {
  return backendLabel === BUILTIN_LABEL && model === undefined && run === undefined;
}

export function chatView(agents: Agents, agent: AgentView): ChatView {
  const view = {
    ...agent,
    title: titleOf(agent),
    modelIsSetting: followsSetting(agent),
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
