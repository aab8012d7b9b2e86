import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_SLACK, homeChannel } from '../../config/slack';
import { typed, type Client, type RawClient } from '../../controller/client';
import type { Host } from '../../controller/host';
import type { SlackStatus } from '../../ea/slack/outbox';
import type { Letter } from '../../ea/slack/state';
import { settlesWithin } from '../../system/abort';
import { systemClock } from '../../system/clock';
import type { Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import { slackSecretName } from './host';
import type { Link } from './link';
import { accessFrom } from './tokens';

/** A window has about five seconds to close. A post that takes longer is looked for by the next bridge. */
const CLOSE_MS = 2000;

type BridgeHost = Pick<Host, 'home' | 'abilities' | 'clock' | 'proxy' | 'log'>;

/** A client of the controller that keeps a link to Slack while the settings and the tokens call for one. */
export class SlackBridge {
  private readonly client: Client;
  private readonly subscription: Disposable;
  private settings = DEFAULT_SLACK;
  private heads: Letter[] = [];
  private link: Link | undefined;
  private reported: SlackStatus = { state: 'off' };
  private changing = Promise.resolve();
  private closed = false;

  constructor(
    client: RawClient,
    private readonly folder: string,
    private readonly host: BridgeHost,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    this.client = typed(client);
    this.subscription = this.client.subscribe('slack', {}, (message) => {
      if (message.kind === 'outbox') {
        this.heads = message.heads;
        this.link?.offer(message.heads);
      } else {
        this.settings = message.settings;
        this.changing = this.changing.then(() => this.follow()).catch((error: unknown) => this.fail(error));
      }
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    this.subscription.dispose();
    if (this.link) await settlesWithin(this.link.close(), CLOSE_MS);
  }

  private async follow(): Promise<void> {
    const { client, folder, host } = this;
    // Tokens alone start nothing: those in the environment may be meant for the user's own project.
    const isWanted = homeChannel(this.settings) !== undefined;
    const access = isWanted ? accessFrom(await host.abilities?.secret?.(slackSecretName(folder)), this.env) : undefined;
    if (this.link && isDeepStrictEqual(access, this.link.access)) return;
    await this.link?.giveUp();
    this.link = undefined;
    if (typeof access !== 'object') {
      if (!this.closed) this.report({ state: 'off', problem: access });
      return;
    }
    const { Link } = await import('./link');
    if (this.closed) return;
    this.link = new Link(access, {
      ...{ client, folder, home: host.home, log: host.log, clock: host.clock ?? systemClock },
      settings: () => this.settings,
      env: () => ({ ...this.env, ...host.proxy?.() }),
      heads: () => this.heads,
      report: (status) => this.report(status),
    });
  }

  private report(status: SlackStatus): void {
    const { state, team, problem } = this.reported;
    if (status.state === state && status.team === team && status.problem === problem) return;
    this.reported = status;
    this.client.call('set_slack_status', status).catch((error: unknown) => this.fail(error));
  }

  private fail(error: unknown): void {
    if (!this.closed) this.host.log(`Slack: ${messageOf(error)}`);
  }
}
