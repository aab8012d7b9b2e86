import { setTimeout as sleep } from 'node:timers/promises';
import { isMailing } from '../agents/exchanges';
import { Scope } from '../agents/scope';
import type { Caller } from '../operations/operation';
import { Refusal } from '../operations/refusal';
import { didYouMean } from '../system/suggest';
import { mayCall } from './agent-tools';
import { catalogue, type AnyOperation } from './catalogue';

const FOLLOW_UP_MS = 200;

/** What satisfies every operation of the catalogue. */
type Context = AnyOperation['invoke'] extends (input: unknown, context: infer All) => unknown ? All : never;
export type SharedContext = Omit<Context, 'caller' | 'scope' | 'signal'>;

/** Runs each call of an operation, unless something forbids it, and knows which are under way. */
export class Dispatcher {
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();

  constructor(private readonly shared: () => SharedContext) {}

  /** Whether some caller still waits for a result, as `cadre run` does for its run. */
  get isAwaited(): boolean {
    return this.underWay.size > 0;
  }

  async unawaited(): Promise<void> {
    while (this.isAwaited) {
      await Promise.allSettled(this.underWay);
      // The caller may follow one call with the next.
      await sleep(FOLLOW_UP_MS);
    }
  }

  async call(caller: Caller, name: string, input: unknown, abandoned?: AbortSignal): Promise<unknown> {
    const operation = operationNamed(name);
    if (this.closing.signal.aborted) throw new Refusal('Cadre is shutting down.');
    const shared = this.shared();
    const { org, host } = shared;
    if (operation.needsHost && !host.runsAgents) {
      throw new Refusal(`${name} needs a running Cadre. Open this folder in VS Code, or start "cadre serve" in it.`);
    }
    org.services.settings.refresh();
    const scope = new Scope(org, caller);
    if (scope.self && !mayCall(scope.self, name)) throw new Refusal(`A reviewer or a judge may not call ${name}.`);
    // A person may mean another EA by an agent's key. Its mail then simply waits.
    const blocker = operation.needsHost && org.services.blocker(scope.eaState.id);
    if (blocker && (scope.self !== undefined || blocker.ea === undefined || org.state.eaStates.size === 1))
      throw new Refusal(blocker.message);
    if (caller.kind === 'agent' && !isMailing(name)) org.exchanges.reset(caller.key);
    const signal = abandoned ? AbortSignal.any([abandoned, this.closing.signal]) : this.closing.signal;
    const result = operation.invoke(input, { ...shared, caller, scope, signal });
    this.underWay.add(result);
    return result.finally(() => this.underWay.delete(result));
  }

  /** Aborts the calls that are under way, and refuses all later ones. */
  close(): void {
    this.closing.abort();
  }
}

function operationNamed(name: string): AnyOperation {
  const operation = catalogue.find((candidate) => candidate.name === name);
  if (operation) return operation;
  const names = catalogue.map((candidate) => candidate.name);
  throw new Refusal(
    `There is no operation "${name}".${didYouMean(name, names) || ` Operations: ${names.join(', ')}.`}`,
  );
}
