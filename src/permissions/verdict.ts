import type { PermissionMode } from '../config/backends';
import { quoteCommand } from '../system/shell-line';
import type { Action, Grant } from './action';
import { commandConcerns } from './command-concerns';
import type { Concern } from './concern';
import { editConcern, readConcerns, type Place } from './file-concerns';

export type { Place };

export interface Policy {
  default: PermissionMode;
  allow: string[];
  deny: string[];
  grants: Grant[];
}

export type Verdict =
  | { kind: 'allow' }
  | {
      kind: 'ask';
      reason: string;
      /** What "always" stores to allow the same action next time. Empty when it can be allowed only once. */
      grants: Grant[];
      /** The `permissions.allow` rules that would allow it. Empty when none would. */
      allowRules: string[];
    }
  | { kind: 'deny'; reason: string };

const ALLOW: Verdict = { kind: 'allow' };
const MAX_REASONS = 3;
const GRAVEST_FIRST: Concern['kind'][] = ['forbidden', 'question', 'needs-person', 'unclear', 'unruled'];

export function judge(policy: Policy, action: Action, place: Place): Verdict {
  // "Always" is an answer to a question, and `reject` asks none.
  const effective =
    policy.default === 'reject'
      ? { ...policy, grants: [] }
      : policy.default === 'sandbox'
        ? underSandbox(policy, place)
        : policy;
  return strictest(
    concernsOf(effective, action, place)
      // The operating system keeps a sandboxed agent in its worktree. If it edits a protected file there, its change is
      // held instead.
      .filter(({ kind }) => !(policy.default === 'sandbox' && place.isConfined && kind === 'needs-person'))
      .sort((a, b) => GRAVEST_FIRST.indexOf(a.kind) - GRAVEST_FIRST.indexOf(b.kind))
      .map((concern) => settle(effective, concern)),
  );
}

/** Inside the sandbox, all is approved. Outside it, an agent asks, except to edit a worktree that is its own. */
function underSandbox(policy: Policy, { isConfined, offLimits }: Place): Policy {
  if (isConfined) return { ...policy, default: 'auto-approve' };
  return offLimits === undefined ? policy : { ...policy, grants: [...policy.grants, { kind: 'edits' }] };
}

/** Deny beats ask, and ask beats allow. Questions merge into one, whose "always" must answer them all. */
export function strictest(verdicts: Verdict[]): Verdict {
  const denial = verdicts.find((verdict) => verdict.kind === 'deny');
  const questions = verdicts.filter((verdict) => verdict.kind === 'ask');
  if (denial || questions.length === 0) return denial ?? ALLOW;
  const reasons = [...new Set(questions.map(({ reason }) => reason))];
  const more = reasons.length > MAX_REASONS ? [`(And ${reasons.length - MAX_REASONS} more.)`] : [];
  return {
    kind: 'ask',
    reason: [...reasons.slice(0, MAX_REASONS), ...more].join(' '),
    grants: allOrNone(questions.map(({ grants }) => grants)),
    allowRules: allOrNone(questions.map(({ allowRules }) => allowRules)),
  };
}

/** A noun phrase that follows "Always allow". */
export function describeGrant(grant: Grant): string {
  switch (grant.kind) {
    case 'command':
      return quoteCommand(grant.words);
    case 'edits':
      return "edits inside an agent's own folder";
    case 'tool':
      return `the tool ${grant.name}`;
    case 'host':
      return `connections to ${grant.name}`;
  }
}

function concernsOf(policy: Policy, action: Action, place: Place): Concern[] {
  switch (action.kind) {
    case 'command':
      return [
        ...commandConcerns(action, policy, place),
        ...(action.needsPerson ? [{ kind: 'needs-person', reason: action.needsPerson } as const] : []),
      ];
    case 'edit':
      if (action.paths.length === 0) return [{ kind: 'unclear', reason: 'It does not say which files it changes.' }];
      return action.paths.map((file) => editConcern(file, place, 'tool'));
    case 'read':
      if (action.paths.length === 0) return [{ kind: 'unruled', reason: 'It does not say which files it reads.' }];
      return action.paths.flatMap((file) => readConcerns(file, place));
    case 'workdir':
      return [{ kind: 'unruled', reason: `It starts a worker in ${action.path}, outside the workspace folder.` }];
    case 'host':
      return [{ kind: 'unruled', reason: `${action.name} is not in sandbox.allowedHosts.`, grant: action }];
    case 'budget':
      return [{ kind: 'needs-person', reason: 'Its work is kept, whatever you answer.' }];
    case 'question':
      // No rule and no sandbox can answer it.
      return [{ kind: 'question', reason: 'If you decline, the agent goes on without an answer.' }];
    case 'push':
      return [{ kind: 'needs-person', reason: 'Everyone who can read that repository would see that work.' }];
    case 'tool': {
      const grant: Grant = { kind: 'tool', name: action.name };
      if (action.needsPerson) return [{ kind: 'needs-person', reason: 'It cannot be undone.' }];
      if (action.needsConsent) return [{ kind: 'needs-person', reason: action.needsConsent, grant }];
      return [{ kind: 'unruled', reason: `It uses the tool ${action.name}.`, grant }];
    }
  }
}

function settle(policy: Policy, concern: Concern): Verdict {
  const { kind, reason } = concern;
  if (kind === 'forbidden') return { kind: 'deny', reason };
  if (policy.default === 'reject') return { kind: 'deny', reason: `${reason} permissions.default is "reject".` };
  const approving = policy.default === 'auto-approve';
  if (kind === 'unclear' && approving && policy.deny.length === 0) return ALLOW;
  if (kind === 'unclear' || kind === 'question') return { kind: 'ask', reason, grants: [], allowRules: [] };

  const { grant } = concern;
  if ((approving && kind === 'unruled') || (grant && policy.grants.some((held) => covers(held, grant)))) return ALLOW;
  const rule = kind === 'unruled' ? concern.rule : undefined;
  return { kind: 'ask', reason, grants: grant ? [grant] : [], allowRules: rule ? [rule] : [] };
}

/** Grants of commands are matched as rules are, before there is a concern. */
function covers(held: Grant, needed: Grant): boolean {
  if ('name' in held) return needed.kind === held.kind && needed.name === held.name;
  return held.kind === 'edits' && needed.kind === 'edits';
}

function allOrNone<T>(lists: T[][]): T[] {
  if (lists.some((list) => list.length === 0)) return [];
  return [...new Map(lists.flat().map((item) => [JSON.stringify(item), item])).values()];
}
