import { z } from 'zod';
import { healthOf } from '../../agents/describe';
import { isLive, parentOf, seatOf, subtree, workersOf } from '../../agents/hierarchy';
import type { Org } from '../../agents/org';
import type { AgentRecord } from '../../agents/state';
import type { Health } from '../../agents/view';
import { entryText } from '../../chat/entry-text';
import { Refusal } from '../../operations/refusal';
import { oneLine } from '../../system/excerpt';
import { agentName, operation } from './context';

const TAIL_LINES = 200;
const TAIL_CHARACTERS = 20_000;

export interface AgentListing {
  id: string;
  parent: string | null;
  backend: string | null;
  health: Health;
  status: string;
  task: string;
  last_output: string;
  project_id?: number;
  /** Why it cannot go on. */
  problem?: string;
}

function listing(org: Org, agent: AgentRecord): AgentListing {
  const member = org.member(agent);
  const latest =
    (member.session.conversation?.screen?.() ?? member.chat.answer).trim() || (agent.outcome?.answer ?? '');
  const problem = agent.hold?.message ?? member.diagnosis.symptom;
  return {
    id: agent.name,
    parent: parentOf(org.state, seatOf(org.state, agent))?.name ?? null,
    backend: org.backends.backendOf(agent) ?? null,
    health: healthOf(member),
    status: agent.status ?? '',
    task: agent.task ?? '',
    last_output: oneLine(latest.slice(latest.lastIndexOf('\n') + 1), 120),
    ...(agent.project !== undefined && { project_id: agent.project }),
    ...(problem !== undefined && { problem }),
  };
}

export const listAgents = operation({
  name: 'list_agents',
  description: 'List the live workers, parents first, with their health and their latest line.',
  for: 'anyone',
  readOnly: true,
  input: z.strictObject({}),
  run: (_input, { org, scope }) => ({
    agents: scope.agents
      .slice(1)
      .filter(isLive)
      .map((agent) => listing(org, agent)),
  }),
});

export const getAgent = operation({
  name: 'get_agent',
  description: `Show one agent with the last ${TAIL_LINES} lines of its chat, or of a terminal agent's screen. Try get_agent_summary first: it is shorter.`,
  for: 'anyone',
  readOnly: true,
  input: z.strictObject({ name: agentName }),
  run({ name }, { org, scope }) {
    const agent = scope.findLive(name);
    const { chat, session } = org.member(agent);
    const said = (): string[] =>
      chat.transcript
        .page(TAIL_LINES)
        .entries.flatMap(({ entry }) =>
          entry.kind === 'thought' || entry.kind === 'snapshot' ? [] : entryText(entry),
        );
    const text = session.conversation?.screen?.().trimEnd() ?? said().join('\n');
    return {
      ...listing(org, agent),
      output_tail: text.slice(-TAIL_CHARACTERS).split('\n').slice(-TAIL_LINES).join('\n'),
    };
  },
});

export const getAgentSummary = operation({
  name: 'get_agent_summary',
  description: "Show one agent's health, task, status and workers.",
  for: 'anyone',
  readOnly: true,
  input: z.strictObject({ name: agentName }),
  run({ name }, { org, scope }) {
    const agent = scope.findLive(name);
    const { id, health, task, status, problem } = listing(org, agent);
    const children = workersOf(org.state, agent);
    return { id, health, task, status, children: children.map((child) => child.name), ...(problem && { problem }) };
  },
});

export const updateAgentStatus = operation({
  name: 'update_agent_status',
  description: 'Set the one line that says what you are doing. The user sees it beside your name.',
  for: 'anyone',
  input: z.strictObject({ name: agentName.optional().describe('Default: you.'), status: z.string() }),
  async run({ name, status }, { org, scope }) {
    const agent = name === undefined ? (scope.self ?? scope.seat) : scope.findReader(name);
    if (scope.self && agent !== scope.self && !subtree(org.state, scope.seat).includes(agent)) {
      throw new Refusal(`You may set only your own status and your workers', not that of "${agent.name}".`);
    }
    await org.record({ kind: 'status', key: agent.key, status: oneLine(status, 200) });
    return { status: 'updated' };
  },
});
