import { isDeepStrictEqual } from 'node:util';
import { diagnose } from '../agents/health';
import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import type { OrgState } from '../agents/state';
import { isPastThread } from '../agents/threads';
import { reviewLimit } from '../execution/rate-limits';
import type { Disposable } from '../system/disposable';
import type { Watchdog } from './watchdog';

const ROUND_MS = 500;
/** Looking for background commands reads the process table. */
const RECHECK_MS = 10_000;

/**
 * An idle agent is parked after a while, if its conversation can be loaded again and Cadre can tell whether it has a
 * command running. For an old thread, one of the two is enough, since every thread would otherwise keep a process.
 */
function isDue(state: OrgState, { agent, session, busy, questions }: Member, hasWaited: boolean): boolean {
  const { conversation } = session;
  if (!conversation || busy || questions > 0) return false;
  const canReturn =
    conversation.hasBackgroundWork !== undefined &&
    conversation.id !== undefined &&
    conversation.id === agent.conversation;
  return (hasWaited && canReturn) || ((hasWaited || canReturn) && isPastThread(state, agent));
}

/**
 * Checks the agents twice a second. It judges their health, ends their waits and silent turns, calls the watchdog, and
 * parks idle agents.
 */
export function monitorAgents(
  org: Pick<Org, 'admission' | 'liveAgents' | 'member' | 'onVacated' | 'services' | 'state' | 'waitingInTurn'>,
  watchdog: Watchdog,
): Disposable {
  const { clock } = org.services;
  const nextParking = new WeakMap<Member, number>();

  const silences = new WeakMap<Member, { since: number; rounds: number }>();

  /** Silence is counted in rounds of this check, because no round passes while the machine sleeps. */
  function stopIfSilent(member: Member, isWaiting: boolean, limitSeconds: number): void {
    const { phase, session, lastActive } = member;
    // A runner watches its own agents. Here, silence may only mean that the Temporal server is away.
    const counts =
      phase === 'running' && session.knownBackend?.showsWork && !member.isRemote && !isWaiting && limitSeconds > 0;
    const before = silences.get(member);
    const rounds = counts && before?.since === lastActive ? before.rounds + 1 : 0;
    silences.set(member, { since: lastActive, rounds });
    if (counts && rounds * ROUND_MS >= limitSeconds * 1000) void member.stop('silence');
  }

  async function park(member: Member): Promise<void> {
    const { session, lastActive } = member;
    const { conversation } = session;
    nextParking.set(member, clock.now() + RECHECK_MS);
    if (await conversation?.hasBackgroundWork?.()) return;
    nextParking.delete(member);
    if (!member.busy && member.lastActive === lastActive && session.conversation === conversation) {
      await session.end();
      org.onVacated.emit();
    }
  }

  function round(): void {
    for (const agent of org.liveAgents) if (agent.hold?.kind === 'limited') reviewLimit(org.member(agent));
    const members = org.liveAgents
      .map((agent) => org.member(agent))
      .filter((member) => member.lastActive > 0 && !member.closed);
    if (members.length === 0) return;
    const { health, agent, limits } = org.services.settings.current;
    const waiting = org.waitingInTurn();
    for (const member of members) {
      const { phase, questions, session, chat } = member;
      const silentSeconds = (clock.now() - member.lastActive) / 1000;
      const working = (phase === 'running' || phase === 'starting') && questions === 0;
      const lastWords = (): string => session.conversation?.screen?.() ?? chat.lastWords;
      const diagnosis = diagnose(
        {
          working,
          hasScreen: !member.busy && member.inTerminal && session.conversation !== undefined,
          asksInTerminal: working && session.conversation?.waitsForPerson?.(),
          silentSeconds,
          lastWords,
        },
        health,
      );
      if (!isDeepStrictEqual(diagnosis, member.diagnosis)) {
        member.diagnosis = diagnosis;
        member.onChange();
        org.admission.admit();
      }
      stopIfSilent(member, questions > 0 || waiting.has(member), limits.silentSeconds);
      watchdog.consider(member);
      const mayPark = agent.parkAfterSeconds > 0 && clock.now() >= (nextParking.get(member) ?? 0);
      if (mayPark && isDue(org.state, member, silentSeconds >= agent.parkAfterSeconds))
        park(member).catch((error: unknown) => org.services.onError(error));
    }
  }

  return clock.every(ROUND_MS, round);
}
