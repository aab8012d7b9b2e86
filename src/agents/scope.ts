import type { Caller } from '../operations/operation';
import { Refusal } from '../operations/refusal';
import { didYouMean } from '../system/suggest';
import type { EaState } from './ea-state';
import { agentWithKey, isLive, subtree } from './hierarchy';
import type { Org } from './org';
import type { AgentRecord } from './state';

/** The world of one caller: its own EA's for an agent, and otherwise that of whichever EA is active at the call. */
export class Scope {
  readonly ea: AgentRecord;
  readonly eaState: EaState;

  constructor(
    private readonly org: Pick<Org, 'activeEa' | 'agents' | 'eaStateOf' | 'state'>,
    private readonly caller: Caller,
  ) {
    const own = caller.kind === 'agent' ? org.state.agents.get(caller.key) : undefined;
    this.eaState = org.eaStateOf(caller.kind === 'agent' ? alive(own) : org.activeEa);
    this.ea = agentWithKey(org.state, this.eaState.key);
  }

  /** The agent that calls; absent for a person. It refuses once that agent is killed, so read it again after a wait. */
  get self(): AgentRecord | undefined {
    if (this.caller.kind === 'person') return undefined;
    return alive(this.caller.kind === 'agent' ? this.org.state.agents.get(this.caller.key) : this.ea);
  }

  /** The caller's place in the hierarchy: a person's is the EA's. */
  get seat(): AgentRecord {
    return this.self ?? alive(this.ea);
  }

  /** Parents first, killed ones included. */
  get agents(): AgentRecord[] {
    return subtree(this.org.state, this.ea);
  }

  /** By name: the live agent, else the last one that had it. By `#<key>` a person reaches any EA's agent. */
  find(name: string): AgentRecord {
    const byKey = /^#\d+$/.test(name) ? this.org.state.agents.get(Number(name.slice(1))) : undefined;
    if (byKey && (this.caller.kind === 'person' || byKey.ea === this.eaState.id)) return byKey;
    const own = this.org.agents.filter(({ ea }) => ea === this.eaState.id);
    const found = own.findLast((agent) => agent.name === name);
    if (found) return found;
    const names = own.filter(isLive).map((agent) => agent.name);
    throw new Refusal(`There is no agent "${name}".${didYouMean(name, names) || ` Agents: ${names.join(', ')}.`}`);
  }

  findLive(name: string): AgentRecord {
    const agent = this.find(name);
    if (agent.killed) throw new Refusal(`Agent "${agent.name}" was killed. Spawn a new one.`);
    return agent;
  }

  /** For what workers may not do. */
  requireEa(what: string): void {
    if (this.seat !== this.ea) throw new Refusal(`Only an executive assistant may ${what}. Ask for it in your report.`);
  }
}

function alive(agent: AgentRecord | undefined): AgentRecord {
  if (!agent || agent.killed) throw new Refusal('You were killed, and can no longer act.');
  return agent;
}
