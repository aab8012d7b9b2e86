import type { PermissionQuestion } from '../permissions/action';
import type { Ruling } from '../permissions/gate';
import { unlessAborted } from '../system/abort';
import { realPath } from '../system/paths';
import type { LandingEvent } from './events';
import type { Failure } from './isolation/commands';
import { confinedRunner, type Runner } from './isolation/confined';
import type { LandingServices } from './services';
import type { Change, Confinement, LandingState, Rules } from './state';
import type { Worktree } from './worktree';

/** The name under which "always" is stored. */
const OUTSIDE = 'setup and verify outside the sandbox';
const ONLY_INSIDE =
  'Your own commit fails `setup` or `verify` inside the sandbox and passes outside it, so no change is to blame.';
const HOW_TO_MEND =
  'Give the commands what they lack with `sandbox.allowedHosts`, `sandbox.allowWrite` or `sandbox.env`, or set `sandbox.confineTests: false`.';

/** Runs the commands on sandboxed agents' changes in a sandbox, and asks a person once in a goal for what that refuses. */
export class Confiner {
  /** By the goal and what was asked. Only a person's answer stays. */
  private readonly answers = new Map<string, Promise<Ruling>>();
  private readonly released = new Set<string>();

  constructor(
    private readonly services: LandingServices,
    private readonly state: LandingState,
    private readonly record: (event: LandingEvent) => Promise<void>,
  ) {}

  /** Nothing if commands under these rules run as the user's own do. */
  confinementOf({ confinement }: Rules): Confinement | undefined {
    const { settings, gate } = this.services;
    if (!confinement || !settings.current.sandbox.confineTests || this.released.has(confinement.id)) return undefined;
    return gate.grants.some((grant) => grant.kind === 'tool' && grant.name === OUTSIDE) ? undefined : confinement;
  }

  runnerFor(worktree: Worktree, rules: Rules, signal?: AbortSignal): Runner {
    const { processes, sandboxes } = this.services;
    if (!this.confinementOf(rules)) return { isConfined: false, spawn: (launch) => processes.spawn(launch) };
    const ask = (host: string, until: AbortSignal): Promise<boolean> => this.allowsHost(rules, host, until);
    return {
      isConfined: true,
      async spawn(launch) {
        const ended = new AbortController();
        const until = AbortSignal.any([ended.signal, ...(signal ? [signal] : [])]);
        const child = await confinedRunner(worktree, sandboxes, (host) => ask(host, until)).spawn(launch);
        void child.exited.then(() => ended.abort());
        return child;
      },
    };
  }

  /** Decides on a host that the commands under these rules want to reach, and that their sandbox does not list. */
  async allowsHost({ confinement }: Rules, host: string, until: AbortSignal): Promise<boolean> {
    const change = this.state.changes.get(confinement?.change ?? '');
    if (!confinement || !change) return false;
    return (await this.hostRuling(change, host, (question) => this.ask(confinement, question, until))).allowed;
  }

  /** Asks about a host, unless it was already asked about in the same goal. A refusal is noted on the change. */
  async hostRuling(
    change: Change,
    host: string,
    ask: (question: PermissionQuestion) => Promise<Ruling>,
  ): Promise<Ruling> {
    const question: PermissionQuestion = { title: `Connect to ${host}`, action: { kind: 'host', name: host } };
    const ruling = await this.once(`${change.confinement?.id ?? change.id} ${host}`, () => ask(question));
    const warning = `The sandbox refused a connection to ${host}. To allow it, add the host to sandbox.allowedHosts.`;
    if (!ruling.allowed && !change.warnings.includes(warning))
      await this.record({ kind: 'warned', id: change.id, warning }).catch((error: unknown) =>
        this.services.onError(error),
      );
    return ruling;
  }

  /**
   * Runs `attempt`. If it fails only because of the sandbox, a person is asked, and it runs again outside. `verifyBase` tests
   * a commit that no sandboxed agent has touched.
   */
  async orOutside<T extends object | undefined>(
    rules: Rules,
    signal: AbortSignal,
    attempt: () => Promise<T | Failure>,
    verifyBase: (commit: string, rules: Rules) => Promise<Failure | undefined>,
  ): Promise<T | Failure> {
    const confinement = this.confinementOf(rules);
    const result = await attempt();
    if (!confinement || !result || !('evidence' in result)) return result;
    if (!this.confinementOf(rules)) return attempt();
    const inside = await verifyBase(confinement.base, rules);
    if (!inside || (await verifyBase(confinement.base, { ...rules, confinement: undefined }))) return result;
    const question: PermissionQuestion = {
      title: 'Run setup and verify outside the sandbox',
      action: {
        kind: 'tool',
        name: OUTSIDE,
        needsConsent: `${ONLY_INSIDE} Outside, the agents' code runs with all your rights.`,
      },
      detail: inside.evidence,
    };
    const ruling = await unlessAborted(
      this.once(`${confinement.id} ${OUTSIDE}`, () => this.ask(confinement, question, signal)),
      signal,
    );
    signal.throwIfAborted();
    if (!ruling?.allowed) return { evidence: inside.evidence, advice: `${ONLY_INSIDE} ${HOW_TO_MEND}` };
    this.released.add(confinement.id);
    return attempt();
  }

  private async once(key: string, ask: () => Promise<Ruling>): Promise<Ruling> {
    const earlier = this.answers.get(key);
    // Whoever asked first may have given up meanwhile.
    if (earlier) return earlier.then((ruling) => (ruling.by === 'person' ? ruling : this.once(key, ask)));
    const asked = ask().then((ruling) => {
      if (ruling.by !== 'person') this.answers.delete(key);
      return ruling;
    });
    this.answers.set(key, asked);
    return asked;
  }

  /** In the name of the goal's first sandboxed agent. */
  private ask({ agent }: Confinement, question: PermissionQuestion, signal: AbortSignal): Promise<Ruling> {
    const { gate, settings, folder } = this.services;
    const policies = () => {
      const { permissions } = settings.current;
      return [{ ...permissions, default: permissions.default === 'reject' ? 'reject' : 'ask' } as const];
    };
    return gate.decide(
      { key: agent, place: { folder, workdir: folder, resolve: realPath }, policies },
      question,
      signal,
    );
  }
}
