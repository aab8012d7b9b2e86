import type { PermissionQuestion } from '../../../permissions/action';
import type { Workplace } from '../../workplace';
import { requirePermission } from '../consent';
import { addressesOf, reachOf, type Reach } from '../web/addresses';
import type { Operator } from './operator';

/** What an agent has been allowed in this prompt: a whole screen, or the sites of a browser one by one. */
export class Access {
  private readonly allowed = new Set<string>();
  private readonly publicFrames = new Set<string>();

  constructor(
    private readonly workplace: Workplace,
    private readonly operator: Operator,
  ) {}

  forget(): void {
    this.allowed.clear();
    this.publicFrames.clear();
  }

  async toScreen(signal: AbortSignal): Promise<void> {
    const { question } = this.operator;
    if (!question || this.allowed.has('screen')) return;
    await requirePermission(this.workplace, question, signal);
    this.allowed.add('screen');
  }

  /** Before the browser is sent to a page, and before the model sees or touches one that it got to in any other way. */
  async toSite(address: string, signal: AbortSignal): Promise<void> {
    if (this.operator.question || /^(about|chrome-error):/.test(address)) return;
    const { origin, href } = new URL(address);
    if (!/^https?:/.test(origin))
      throw new Error(`The browser is on ${href.slice(0, 200)}, which is not a web page. Navigate to one.`);
    if (this.allowed.has(origin)) return;
    const { host, hostname } = new URL(origin);
    const ask = (action: PermissionQuestion['action']): Promise<void> =>
      requirePermission(
        this.workplace,
        { title: `Use the browser on ${origin}`, action, detail: href, toolKind: 'fetch' },
        signal,
      );

    await ask({ kind: 'tool', name: `browser on ${host}` });
    const reaches = await reachesOf(hostname, signal);
    // Loopback is where the app that the agent is working on runs.
    const reach = reaches.find((each) => each === 'private' || each === 'link-local');
    if (reach)
      await ask({
        kind: 'tool',
        name: `browser on the private host ${host}`,
        needsConsent: `${host} has a ${reach} address.`,
      });
    this.allowed.add(origin);
  }

  /** A public frame, such as a video or an advert, is part of its page. Any other could show the user's own data. */
  async toFrame(address: string, signal: AbortSignal): Promise<void> {
    if (!/^https?:/.test(address)) return;
    const { origin, hostname } = new URL(address);
    if (this.allowed.has(origin) || this.publicFrames.has(origin)) return;
    if ((await reachesOf(hostname, signal)).every((reach) => reach === 'public')) this.publicFrames.add(origin);
    else await this.toSite(address, signal);
  }
}

async function reachesOf(hostname: string, signal: AbortSignal): Promise<Reach[]> {
  // A name that only a proxy knows is the browser's to look up.
  const [found] = await Promise.allSettled([addressesOf(hostname, signal)]);
  signal.throwIfAborted();
  return found.status === 'fulfilled' ? found.value.map(reachOf) : [];
}
