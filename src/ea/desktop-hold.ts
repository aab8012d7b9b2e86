import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import { Desktop } from '../builtin/plugins/gui/desktop/desktop';
import { chooseDisplay, Display } from '../builtin/plugins/gui/desktop/display';
import type { Caller } from '../operations/operation';
import { Refusal } from '../operations/refusal';
import { Disposables } from '../system/disposable';
import { messageOf } from '../system/errors';

/** Tracks which of a folder's callers holds the desktop. The lock itself is shared by the whole machine. */
export class DesktopHold {
  private static readonly all = new WeakMap<Org, DesktopHold>();
  private hold: { caller: Caller; desktop: Desktop; watching: Disposables } | undefined;

  static of(org: Org): DesktopHold {
    const hold = DesktopHold.all.get(org) ?? new DesktopHold(org);
    DesktopHold.all.set(org, hold);
    return hold;
  }

  private constructor(private readonly org: Org) {}

  /** Refuses while the desktop is off or unavailable. */
  async display(): Promise<Display> {
    const { services } = this.org;
    const env = await services.environment();
    const choice = chooseDisplay(services.settings.current.computer, env);
    if ('reason' in choice) throw new Refusal(choice.reason);
    return new Display(choice.display, { env, spawn: (launch) => services.processes.spawn(launch) });
  }

  /** Clients from outside differ by their connection, for which the controller makes one `Caller`. */
  isHeldBy(caller: Caller): boolean {
    const holder = this.hold?.caller;
    if (holder?.kind === 'agent') return caller.kind === 'agent' && caller.key === holder.key;
    return holder?.kind === 'person' ? caller.kind === 'person' : holder === caller;
  }

  async desktopOf(caller: Caller): Promise<Desktop> {
    await this.display();
    if (this.hold && this.isHeldBy(caller)) return this.hold.desktop;
    throw new Refusal('You do not hold the desktop. Call computer_lock_acquire first.');
  }

  /** `seat` is the caller, or the EA whose rights it has. */
  async acquire(caller: Caller, seat: Member): Promise<void> {
    const { settings, folder } = this.org.services;
    const who = { agent: `"${seat.agent.name}"`, outsider: 'an MCP client', person: 'the user' }[caller.kind];
    const chosen = JSON.stringify(settings.current.computer);
    const desktop = await Desktop.take(await this.display(), `${who} in ${folder}`);
    const watching = new Disposables();
    this.hold = { caller, desktop, watching };
    // An agent that is killed, parked or has crashed has no conversation.
    const isOver = (): boolean =>
      seat.closed ||
      (caller.kind === 'agent' && !seat.session.conversation) ||
      JSON.stringify(settings.current.computer) !== chosen;
    const check = (): void => void (isOver() && this.release());
    watching.add(this.org.onChange.on((key) => key === seat.agent.key && check()));
    watching.add(settings.onChange.on(check));
    check();
  }

  /** Returns whether anybody held the desktop. The lock is freed even if the display has gone. */
  async release(): Promise<boolean> {
    const { hold } = this;
    this.hold = undefined;
    hold?.watching.dispose();
    await hold?.desktop.release().catch((error: unknown) => {
      this.org.services.info(`The keyboard's layout was not restored: ${messageOf(error)}`);
    });
    return hold !== undefined;
  }
}
