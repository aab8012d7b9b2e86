import type { SlackStatus } from '../../ea/slack/outbox';
import type { Letter } from '../../ea/slack/state';
import { sleep, unlessAborted } from '../../system/abort';
import type { Clock } from '../../system/clock';
import { messageOf } from '../../system/errors';
import { backoffMs, explain, isBadToken, openSlack, type Failure, type SlackAccess, type SlackApi } from './api';
import { AppClaim } from './claim';
import { Courier } from './courier';
import { Reception, type ReceptionOwner } from './reception';

const CLAIM_MS = 3000;
/** A connection that ends sooner counts as a failure, so that a server that hangs up at once is not hammered. */
const STEADY_MS = 10_000;

export interface LinkOwner extends ReceptionOwner {
  clock: Clock;
  home: string;
  folder: string;
  env: () => NodeJS.ProcessEnv;
  heads: () => Letter[];
  report: (status: SlackStatus) => void;
}

/** The connection to Slack with one pair of tokens. It is made again whenever it ends. */
export class Link {
  private readonly ending = new AbortController();
  private readonly done: Promise<void>;
  private status: SlackStatus = { state: 'connecting' };
  private courier: Courier | undefined;
  private claim: AppClaim | undefined;

  constructor(
    readonly access: SlackAccess,
    private readonly owner: LinkOwner,
  ) {
    this.done = this.run().catch((error: unknown) => {
      this.report({ state: 'off', problem: messageOf(error) });
      this.ending.abort();
    });
  }

  offer(heads: Letter[]): void {
    this.courier?.offer(heads);
  }

  close(): Promise<void> {
    this.ending.abort();
    return this.done;
  }

  /** Also lets another folder have the app. */
  async giveUp(): Promise<void> {
    await this.close();
    await this.claim?.release();
  }

  private async run(): Promise<void> {
    const { owner } = this;
    const { signal } = this.ending;
    this.report();
    const api = await openSlack(this.access);
    const identity = await this.identify(api);
    if (!identity) return;
    const { botUser, team } = identity;

    this.claim = new AppClaim(owner.home, owner.folder, botUser);
    for (let other = await this.claim.take(); other !== undefined; other = await this.claim.take()) {
      this.report({ state: 'off', problem: `This app already serves ${other}. Each folder needs an app of its own.` });
      if (!(await this.pause(CLAIM_MS))) return;
    }
    this.courier = new Courier(api, { ...owner, onChange: () => this.report() }, owner.heads());
    await Promise.all([this.courier.run(signal), this.listen(api, new Reception(api, botUser, owner), team)]);
  }

  private async identify(api: SlackApi): Promise<{ botUser: string; team: string } | undefined> {
    for (let failures = 1; ; failures++) {
      const identity = await unlessAborted(api.identify(), this.ending.signal);
      if (!identity || identity.ok) return identity;
      if (!(await this.suffer(identity, 'bot', failures))) return undefined;
    }
  }

  private async listen(api: SlackApi, reception: Reception, team: string): Promise<void> {
    const { signal } = this.ending;
    const { clock } = this.owner;
    for (let failures = 0; !signal.aborted; failures++) {
      this.report({ ...this.status, state: 'connecting' });
      const began = clock.now();
      const result = await api.listen(
        { connected: () => this.report({ state: 'connected', team }), envelope: (each) => reception.take(each) },
        this.owner.env(),
        signal,
      );
      if (result.ok && clock.now() - began > STEADY_MS) failures = 0;
      await (result.ok ? this.pause(failures && backoffMs(failures)) : this.suffer(result, 'app', failures));
    }
  }

  /** A single failure is not reported, unless only a person can fix it. */
  private suffer(failure: Failure, which: 'bot' | 'app', failures: number): Promise<boolean> {
    const problem = isBadToken(failure) || failures > 1 ? explain(failure, which) : undefined;
    this.report({ state: 'connecting', problem });
    return this.pause(backoffMs(isBadToken(failure) ? Infinity : failures, failure));
  }

  /** Resolves to whether the link is still wanted. */
  private async pause(ms: number): Promise<boolean> {
    const { signal } = this.ending;
    await unlessAborted(sleep(ms, signal, this.owner.clock), signal);
    return !signal.aborted;
  }

  private report(status = this.status): void {
    this.status = status;
    if (!this.ending.signal.aborted) this.owner.report({ ...status, problem: status.problem ?? this.courier?.problem });
  }
}
