import type { Backend } from '../backends/contract';
import { asBackend, type SimpleBackend } from '../backends/simple';
import type { BackendDefinition, PermissionMode } from '../config/backends';
import type { ModelDefinition } from '../config/builtin';
import type { Team, TeamAgent } from '../config/team';
import type { PermissionFunction } from '../permissions/approver';
import { teamFromValue } from '../teams/order';
import type { Binding } from '../teams/bindings';
import { coordinatorOf } from '../teams/roles';
import type { StandaloneBackend } from './standalone';

export type Permission = PermissionMode | PermissionFunction;

type Definition =
  BackendDefinition | (Omit<BackendDefinition & { kind: 'acp' }, 'permission'> & { permission: PermissionFunction });

/** An agent as in a team file, but `backend` may be an object of your own, and `permission` a function. */
export interface AgentConfig extends Omit<TeamAgent, 'backend' | 'permission'> {
  backend?: string | Definition | Pick<StandaloneBackend, 'backend' | 'options'> | Backend | SimpleBackend;
  permission?: Permission;
}

export interface TeamConfig extends Omit<Team, 'agents' | 'coordinator'> {
  agents: AgentConfig[];
  coordinator?: Partial<AgentConfig>;
}

export interface TeamDefaults {
  /** For built-in agents that name no model. */
  defaultModel?: ModelDefinition;
  /** For a model that is named without `provider/`. */
  defaultProvider?: string;
  /** For agents that set none. Default: `auto-approve`. */
  permission?: Permission;
}

/** Splits a team into what a team file could hold, checked as one is, and the rest. */
export function compileTeam(
  config: TeamConfig,
  defaults: TeamDefaults,
  backends?: string[],
): { team: Team; bindings: Map<string, Binding> } {
  const bindings = new Map<string, Binding>();
  const withProvider = (model: ModelDefinition | undefined): ModelDefinition | undefined =>
    typeof model === 'string' && defaults.defaultProvider && !model.includes('/')
      ? `${defaults.defaultProvider}/${model}`
      : model;

  function plain(name: string, { backend, ...agent }: Partial<AgentConfig>): object {
    const parts = backendParts(backend);
    const permission = agent.permission ?? parts.permission ?? defaults.permission;
    bindings.set(name, { backend: parts.bound, permission: typeof permission === 'function' ? permission : undefined });
    const isBuiltin = backend === undefined || backend === 'builtin' || typeof backend === 'object';
    return {
      ...agent,
      backend: parts.written,
      systemPrompt: agent.systemPrompt ?? parts.systemPrompt,
      permission: typeof permission === 'function' ? undefined : permission,
      model: isBuiltin ? withProvider(agent.model) : agent.model,
    };
  }

  const { agents, coordinator = {}, defaultModel = defaults.defaultModel } = config;
  if (!Array.isArray(agents)) throw new TypeError('A team needs "agents", a list.');
  const written = {
    ...config,
    defaultModel: withProvider(defaultModel),
    agents: agents.map((agent) => plain(agent.name, agent)),
    coordinator: plain(coordinatorOf({ agents, coordinator: { name: coordinator.name } }).name, coordinator),
  };
  return { team: teamFromValue(written, backends), bindings };
}

/** A backend that is an object of the program's is written as `builtin`, which its binding then replaces. */
function backendParts(backend: AgentConfig['backend']): {
  written?: unknown;
  bound?: Backend;
  permission?: Permission;
  systemPrompt?: string;
} {
  if (typeof backend !== 'object') return { written: backend };
  if ('backend' in backend) return { written: 'builtin', bound: backend.backend, ...backend.options };
  if ('open' in backend || 'run' in backend) return { written: 'builtin', bound: asBackend(backend) };
  if (!('permission' in backend)) return { written: backend };
  const { permission, ...written } = backend;
  return { written, permission };
}
