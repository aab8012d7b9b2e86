import type { Caller } from '../operations/operation';
import { Refusal } from '../operations/refusal';
import { didYouMean } from '../system/suggest';
import type { EaState } from './ea-state';
import { agentWithKey, chainOfCommand, isEa, readerOf, seatOf, subtree } from './hierarchy';
import type { Org } from './org';
import { EA_NAME, type AgentRecord } from './state';
import { threadOf } from './threads';

/**
 * What one caller can see. An agent sees what belongs to its own EA, and anyone else what belongs to the EA that is
 * active at the call.
 */
export class Scope {
  /** The root of that EA. */
  readonly ea: AgentRecord;
  readonly eaState: EaState;

  constructor(
    private readonly org: Pick<Org, 'activeEa' | 'agents' | 'eaStateOf' | 'liveAgents' | 'state'>,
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

  /** The caller's place in the hierarchy: a person's and a thread's is the root's. */
  get seat(): AgentRecord {
    return seatOf(this.org.state, this.self ?? alive(this.ea));
  }

  /** The EA as the caller deals with it: the agent of the thread that the caller works on, or else the root. */
  get ownEa(): AgentRecord {
    return chainOfCommand(this.org.state, this.self ?? this.ea).find(isEa) ?? this.ea;
  }

  /** The root and the workers, parents first, killed ones included. */
  get agents(): AgentRecord[] {
    return subtree(this.org.state, this.ea);
  }

  /**
   * By name: the live agent, else the last one that had it. By `#<key>` a person reaches any EA's agent. To a person, "ea"
   * is the root or the thread that was last active.
   */
  find(name: string): AgentRecord {
    if (name === EA_NAME)
      return this.caller.kind === 'person' ? agentWithKey(this.org.state, this.eaState.lastActive) : this.ownEa;
    const byKey = /^#\d+$/.test(name) ? this.org.state.agents.get(Number(name.slice(1))) : undefined;
    if (byKey && (this.caller.kind === 'person' || byKey.ea === this.eaState.id)) return byKey;
    const isOwn = ({ ea, ownThread }: AgentRecord): boolean => ea === this.eaState.id && ownThread === undefined;
    const isMeant = (agent: AgentRecord): boolean => isOwn(agent) && agent.name === name;
    const found = this.org.liveAgents.findLast(isMeant) ?? this.org.agents.findLast(isMeant);
    if (found) return found;
    const names = this.org.liveAgents.filter(isOwn).map((agent) => agent.name);
    throw new Refusal(`There is no agent "${name}".${didYouMean(name, names) || ` Agents: ${names.join(', ')}.`}`);
  }

  findLive(name: string): AgentRecord {
    const agent = this.find(name);
    if (agent.killed) throw new Refusal(`Agent "${agent.name}" was killed. Spawn a new one.`);
    return agent;
  }

  /** As `findLive`, for who would read the caller's mail. To a person, "ea" is then the root, which has the main chat. */
  findReader(name: string): AgentRecord {
    const thread = this.caller.kind === 'agent' ? threadOf(this.self) : undefined;
    return readerOf(this.org.state, this.findLive(name === EA_NAME ? `#${this.ea.key}` : name), thread);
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
