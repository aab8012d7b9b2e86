import type { Backend, Detection } from '../backends/contract';
import { backendsOf } from '../backends/registry';
import type { Settings } from '../config/settings';
import { Refusal } from '../operations/refusal';
import { didYouMean } from '../system/suggest';
import { isEa } from './hierarchy';
import type { OrgServices } from './services';
import type { AgentRecord } from './state';

export type BackendStatus = { name: string; label: string; isTerminal?: true } & Detection;

/** The backends that this folder can use, and which of them an EA runs on. */
export class BackendList {
  private cached: { settings: Settings; backends: Map<string, Backend> } | undefined;

  constructor(private readonly services: OrgServices) {}

  find(name: string | undefined): Backend | undefined {
    return name === undefined ? undefined : this.backends.get(name);
  }

  get names(): string[] {
    return [...this.backends.keys()];
  }

  named(name: string): Backend {
    const backend = this.find(name);
    if (backend) return backend;
    const { names } = this;
    throw new Refusal(`There is no backend "${name}".${didYouMean(name, names)} Backends: ${names.join(', ')}.`);
  }

  async detect(fresh = false): Promise<BackendStatus[]> {
    const where = { cwd: this.services.folder, env: await this.services.environment(fresh) };
    return Promise.all(
      [...this.backends].map(async ([name, backend]) => ({
        name,
        label: backend.label,
        ...(backend.typesInto && { isTerminal: true as const }),
        ...(await backend.detect(where)),
      })),
    );
  }

  /**
   * An agent's backend. A worker's is fixed, and so is a thread's once it has a conversation. Otherwise an EA keeps the
   * one that was chosen for it, until the setting `agent.default` changes.
   */
  backendOf(agent: AgentRecord): string | undefined {
    if (!isEa(agent) || (agent.ownThread !== undefined && agent.conversation !== undefined)) return agent.backend;
    const setting = this.services.settings.current.agent.default;
    return agent.overDefault === setting ? agent.backend : setting || undefined;
  }

  /** As `backendOf`, or else the first one that is installed. */
  async resolve(agent: AgentRecord): Promise<string | undefined> {
    return this.backendOf(agent) ?? (await this.detect()).find((status) => status.available && status.installed)?.name;
  }

  private get backends(): Map<string, Backend> {
    const settings = this.services.settings.current;
    if (this.cached?.settings !== settings)
      this.cached = { settings, backends: backendsOf(settings, this.services.abilities) };
    const registered = this.services.registeredBackends();
    return registered.size === 0 ? this.cached.backends : new Map([...this.cached.backends, ...registered]);
  }
}

export const NO_BACKEND =
  'No coding agent was found on your PATH. Install Claude Code, Codex, Gemini, Cursor or OpenCode, choose a model for the built-in agent (builtin.model), or name a backend in the setting agent.default.';
