import path from 'node:path';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { allowanceLeft } from '../../agents/budget';
import { mustBeConfined, shouldBeConfined } from '../../agents/confinement';
import { limitsOf } from '../../agents/goal-budget';
import { goalOf } from '../../agents/goal-of';
import { childrenOf } from '../../agents/hierarchy';
import type { Member } from '../../agents/member';
import { needsNoQuestions, portablePolicies } from '../../agents/policy';
import { recapFor } from '../../agents/prompts';
import type { ChangeWorkspace } from '../../changes/workspace';
import { outgoing } from '../../remote/outgoing';
import type { Allowance, PortableBackend, TurnJob } from '../../remote/protocol';
import { mapStrings, type Secrets } from '../../remote/secrets';
import { RemoteError } from '../../remote/server';

/** A conversation on a runner is stored with that runner's id in front. */
export function conversationOn(runner: string, id: string): string {
  return `runner:${runner}:${id}`;
}

/** All that a runner needs for one turn, as plain data. */
export async function turnJob(
  member: Member,
  { worktree, change, rules, shared }: ChangeWorkspace,
  { prompt, secrets, timeoutSeconds }: { prompt: ContentBlock[]; secrets: Secrets; timeoutSeconds?: number },
): Promise<TurnJob> {
  const { org, agent, session } = member;
  const { services } = org;
  const { repository, confiner } = shared;
  const backend = portableBackendOf(member, secrets);
  const head = worktree.exists ? await worktree.head() : change.head;
  const tree = await (worktree.isPristine || !worktree.exists
    ? repository.git.treeOf(head)
    : worktree.tree({ isLikelyClean: true }));
  const effective = { ...rules, verify: [], confinement: confiner.confinementOf(rules) };
  const [, runner, id] = /^runner:(\w+):(.*)$/s.exec(agent.conversation ?? '') ?? [];
  const { model, reasoningEffort, mode, options } = agent;
  const words = {
    agent: { systemPrompt: await session.systemPrompt(), model, reasoningEffort, mode, options },
    recap: session.knownBackend?.runsCommand ? undefined : recapFor(agent, childrenOf(org.state, agent)),
    policies: portablePolicies(member),
  };
  return {
    ...(await outgoing({ services, repository, secrets }, { head, tree }, effective)),
    ...mapStrings(words, (text) => secrets.hide(text)),
    kind: 'turn',
    prompt: prompt.map((block) => (block.type === 'text' ? { ...block, text: secrets.hide(block.text) } : block)),
    change: change.id,
    root: worktree.root,
    workdir: path.relative(worktree.root, member.workdir).replaceAll(path.sep, '/'),
    backend,
    resume:
      runner !== undefined && id !== undefined
        ? { runner, id, contextUsed: agent.context?.used ?? 0, costTotal: agent.costTotal ?? 0 }
        : undefined,
    tools: services.operationsFor(agent.key).map(({ name }) => name),
    isTrusted: services.settings.trusted,
    sandbox: !shouldBeConfined(member) ? 'none' : mustBeConfined(member) ? 'required' : 'wanted',
    hasConfinedWork: change.confinement !== undefined,
    needsNoQuestions: needsNoQuestions(member),
    limits: { ...allowanceOf(member), timeoutSeconds, silentSeconds: services.settings.current.limits.silentSeconds },
  };
}

function portableBackendOf({ agent, teamRole, session }: Member, secrets: Secrets): PortableBackend {
  const label = session.knownBackend?.label ?? agent.name;
  const backend = teamRole && !agent.handedOver ? teamRole.portable : { name: agent.backend ?? '' };
  if (!backend || session.knownBackend?.typesInto)
    throw new RemoteError(`${label} works only on this machine. Run this task locally.`);
  if (secrets.areIn(backend))
    throw new RemoteError(
      `The backend ${label} has a secret in its definition, so it is not sent to a runner. Define it under "backends" in the runner's own settings, and use its name.`,
    );
  return backend;
}

/** The least that any budget over the agent has left. */
function allowanceOf({ org, agent }: Member): Allowance {
  const { settings } = org.services;
  const goal = goalOf(org, agent);
  const { tokens: maxTokenBudget, costUsd: maxCostBudget } = goal ? limitsOf(goal, settings) : {};
  const all = [
    allowanceLeft(org.eaStateOf(agent).spent, settings.current.limits),
    allowanceLeft(goal?.spend ?? {}, { maxTokenBudget, maxCostBudget }),
    ...org.teamRolesOver(agent).map((role) => role.allowance()),
  ];
  const least = (figure: keyof Allowance): number | undefined =>
    all.flatMap((allowance) => allowance[figure] ?? []).sort((a, b) => a - b)[0];
  return { tokens: least('tokens'), costUsd: least('costUsd') };
}
