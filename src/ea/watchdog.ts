import { randomUUID } from 'node:crypto';
import { freeName, isLive } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import type { AgentRecord } from '../agents/state';
import { CADRE, type Mail } from '../chat/mail';
import type { Problem } from '../config/problem';
import { oneLine } from '../system/excerpt';

/** Has an agent look into each sign-in failure and stuck agent, once. It reports to the user, not to the EA. */
export class Watchdog {
  /** The agents whose trouble it was told of, for as long as that lasts. */
  private readonly known = new Set<AgentRecord>();

  constructor(private readonly org: Org) {}

  consider({ agent, diagnosis, busy }: Member): void {
    const trouble =
      agent.hold?.kind === 'sign-in'
        ? agent.hold.message
        : diagnosis.health === 'stuck'
          ? diagnosis.symptom
          : undefined;
    if (trouble === undefined) {
      // One turn is one case, however often it falls silent.
      if (!busy && this.known.delete(agent)) this.org.onChange.emit(agent.key);
      return;
    }
    const { backend } = this.org.services.settings.current.watchdog;
    if (backend === '' || agent.watchdog || this.known.has(agent)) return;
    this.known.add(agent);
    const text = `Look into the agent "${agent.name}". ${trouble}`;
    this.brief(agent.ea, backend, text).catch((error: unknown) => this.org.services.onError(error));
  }

  /** Its latest report, while the trouble lasts. */
  get problems(): Problem[] {
    const eaStates = new Set([...this.known].filter(isLive).map(({ ea }) => ea));
    return [...eaStates].flatMap((ea): Problem[] => {
      const dog = this.dogOf(ea);
      if (!dog?.outcome?.answer || dog.mailbox.length > 0) return [];
      return [
        {
          severity: 'warning',
          ea,
          watchdog: dog.key,
          message: `The watchdog reports: ${oneLine(dog.outcome.answer, 500)}`,
        },
      ];
    });
  }

  private dogOf(ea: number): AgentRecord | undefined {
    return this.org.liveAgents.find((agent) => agent.ea === ea && agent.watchdog);
  }

  private brief(ea: number, backend: string, text: string): Promise<void> {
    const { org } = this;
    const mail: Mail = { id: randomUUID(), from: CADRE, purpose: 'message', text };
    const dog = this.dogOf(ea);
    if (dog) return org.record({ kind: 'mailed', key: dog.key, mail });
    const parent = org.eaOf({ ea });
    const spec = { name: freeName('watchdog', org.liveNames(ea)), parent: parent.key, backend, watchdog: true };
    return org.record({ kind: 'spawned', key: org.state.nextKey, spec, mail });
  }
}
