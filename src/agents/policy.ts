import path from 'node:path';
import { isStricter, permissionOf, type PermissionMode } from '../config/backends';
import type { PermissionQuestion } from '../permissions/action';
import { consult, isOwnDoing } from '../permissions/approver';
import type { Ruling } from '../permissions/gate';
import type { Policy } from '../permissions/verdict';
import type { Scene } from '../remote/protocol';
import { realPath } from '../system/paths';
import { superiorOf } from './hierarchy';
import type { Member } from './member';

/** Puts a question to the gate, and then to every permission function above the agent. `scene` comes with one from a runner. */
export async function rulingFor(
  member: Member,
  question: PermissionQuestion,
  signal: AbortSignal,
  scene?: Scene,
): Promise<Ruling> {
  const { org, agent, workdir } = member;
  const { folder, stateDir, settings } = org.services;
  // A rule that was saved a moment ago already counts.
  settings.refresh();
  const place = scene
    ? { ...scene, resolve: (file: string) => scene.links[file] ?? file }
    : {
        folder,
        workdir,
        offLimits: member.bounds?.checkout,
        home: path.resolve(stateDir, '../..'),
        isConfined: question.isConfined,
        resolve: realPath,
      };
  const policies = () =>
    chainOf(member)
      .map(policyOf)
      .map((policy) => ({ ...policy, deny: [...policy.deny, ...(scene?.deny ?? [])] }));
  const asker = { key: agent.key, place, policies };
  const ruling = await org.services.gate.decide(asker, question, signal);
  if (question.action.kind === 'question') return ruling;
  for (const { teamRole } of chainOf(member)) {
    if (!ruling.allowed || typeof teamRole?.permission !== 'function' || isOwnDoing(question, 'read', workdir))
      continue;
    const decision = await consult(teamRole.permission, question, signal);
    if (!decision.allowed) return { ...decision, by: 'rule' };
  }
  return ruling;
}

/** Whether the mode of the agent, or of one above it, has the sandbox. */
export function wantsSandbox(member: Member): boolean {
  return chainOf(member).some((link) => {
    const own = ownModeOf(link);
    return own === undefined ? member.org.services.settings.confines : own === 'sandbox';
  });
}

/** Whether all that it does in a sandbox is allowed, with no rule and no function to judge it. */
export function needsNoQuestions(member: Member): boolean {
  return chainOf(member).every((link) => {
    const { default: mode, deny } = policyOf(link);
    return deny.length === 0 && !isStricter(mode, 'sandbox') && typeof link.teamRole?.permission !== 'function';
  });
}

/** What binds an agent, as plain data for a runner. Nothing if a function has a say. */
export function portablePolicies(member: Member): Policy[] | undefined {
  const chain = chainOf(member);
  if (chain.some(({ teamRole }) => typeof teamRole?.permission === 'function')) return undefined;
  return chain.map((link) => ({ ...policyOf(link), grants: member.org.services.gate.grants }));
}

/** The agent and those whose policies bind it. */
function chainOf(member: Member): Member[] {
  const superior = member.teamRole?.answersToPerson ? undefined : superiorOf(member.org.state, member.agent);
  return superior ? [member, ...chainOf(member.org.member(superior))] : [member];
}

/** Worked out at each request, so changed settings count at once. */
function policyOf(member: Member): Omit<Policy, 'grants'> {
  const { permissions } = member.org.services.settings.current;
  return { ...permissions, default: ownModeOf(member) ?? permissions.default };
}

function ownModeOf({ org, agent, teamRole }: Member): PermissionMode | undefined {
  const { backends } = org.services.settings.current;
  // A worker with no mode of its own has that of the team member above it.
  const own =
    (teamRole ? undefined : permissionOf(backends[org.backends.backendOf(agent) ?? ''])) ??
    org.teamRolesOver(agent)[0]?.permission;
  return typeof own === 'function' ? 'auto-approve' : own;
}
