import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Org } from '../agents/org';
import type { TeamRole } from '../agents/team-role';
import type { Backend } from '../backends/contract';
import { labelOf, withOptions } from '../backends/definitions';
import { backendFrom } from '../backends/registry';
import { permissionOf, type BackendDefinition } from '../config/backends';
import { builtinOptions, type BuiltinOptions } from '../config/builtin';
import type { Role, Team, TeamAgent } from '../config/team';
import type { PortableBackend } from '../remote/protocol';
import { oneLine } from '../system/excerpt';
import { expandHome } from '../system/paths';
import type { Binding } from './bindings';
import type { Order } from './events';

/** Its name is one that no agent of the team has. */
export function coordinatorOf({
  coordinator,
  agents,
}: Pick<Team, 'coordinator'> & { agents: { name: string }[] }): TeamAgent {
  let name = coordinator?.name ?? 'coordinator';
  while (agents.some((agent) => agent.name === name)) name += '-lead';
  return { ...coordinator, name };
}

const optionsAlone = z.object(builtinOptions.shape);

/** The built-in agent's options that a role sets for itself. */
export function ownOptions(role: object): BuiltinOptions {
  return optionsAlone.parse(role);
}

/** A backend's `cwd` is relative to the folder of the run's owner. */
export function workdirOf(base: string, backend: BackendDefinition | string | undefined): string {
  const cwd = typeof backend === 'object' && 'cwd' in backend ? backend.cwd : undefined;
  return path.resolve(base, expandHome(cwd ?? '.'));
}

/** Turns an agent of a team file into a member that can be enlisted. */
export function cast(
  org: Pick<Org, 'backends' | 'services'>,
  { order, team, base }: { order: Order; team: Team; base: string },
  agent: TeamAgent,
  binding: Binding = {},
): {
  teamRole: Omit<TeamRole, 'onSpend' | 'spentBudget' | 'allowance'>;
  backend: string;
  workdir: string;
  model?: string;
} {
  const definition = definitionOf(org, team, agent);
  const own = agent.permission ?? (typeof definition === 'string' ? undefined : permissionOf(definition));
  const name = typeof agent.backend === 'object' ? labelOf(agent.backend) : (agent.backend ?? 'builtin');
  const { settings, abilities } = org.services;
  const backend =
    binding.backend ??
    (typeof definition === 'string'
      ? org.backends.named(definition)
      : backendFrom(name, { ...definition, ...('cwd' in definition && { cwd: '.' }) }, settings.current, abilities));
  return {
    teamRole: {
      backend,
      portable: binding.backend ? undefined : portableOf(org, name, agent, definition),
      fallback: agent.fallback,
      systemPrompt: agent.systemPrompt ?? '',
      permission: binding.permission ?? (own === 'reject' ? own : (order.permission ?? own)),
      answersToPerson: order.startedBy === 'person',
      sharesMemory: team.sharedMemory !== false,
    },
    backend: binding.backend?.label ?? name,
    workdir: workdirOf(base, definition),
    // A preset takes a model by its own name for it. Any other backend has no use for one.
    ...(typeof definition === 'string' && typeof agent.model === 'string' && { model: agent.model }),
  };
}

/** A runner uses its own backend of a name, unless the team file says more of that than the name. */
function portableOf(
  org: Pick<Org, 'services'>,
  name: string,
  role: Role,
  definition: BackendDefinition | string,
): PortableBackend {
  const named = typeof role.backend === 'object' ? undefined : definitionOf(org, { agents: [] }, { backend: name });
  return {
    name,
    isPlaced: true,
    ...(typeof definition !== 'string' && !isDeepStrictEqual(definition, named) && { definition }),
  };
}

/** A line about an agent, for the coordinator. */
export function about({ description, systemPrompt }: TeamAgent, backend: Backend | undefined): string {
  const purpose = oneLine(description ?? systemPrompt ?? '', 300);
  return backend?.caveat === undefined ? purpose || 'A coding agent.' : `${purpose} (${backend.caveat})`.trim();
}

/** The definition behind a role, or the name of a preset or of a registered backend. */
function definitionOf(org: Pick<Org, 'services'>, team: Team, role: Role): BackendDefinition | string {
  const { backend = 'builtin' } = role;
  const { backends } = org.services.settings.current;
  const named = typeof backend === 'string' && Object.hasOwn(backends, backend) ? backends[backend] : undefined;
  const definition = named ?? (backend === 'builtin' ? { kind: 'builtin' as const } : backend);
  if (typeof definition === 'string') return definition;
  return withOptions(definition, team.defaultModel ? { model: team.defaultModel } : {}, ownOptions(role));
}
