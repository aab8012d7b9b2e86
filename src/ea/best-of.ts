import { goalOf } from '../agents/goal-of';
import { isEa } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import type { AgentRecord } from '../agents/state';
import { Refusal } from '../operations/refusal';
import { UNKNOWN_COMMAND } from '../permissions/action';

interface Asked {
  best_of?: string[];
  judge?: string;
  backend?: string;
  command?: string;
  model?: string;
  reasoning_effort?: string;
  isolation?: string;
}

/**
 * The backends that compete for a new worker's task, if any. If the user has chosen some for the goal or the chat, the
 * EA cannot override that.
 */
export function lineUpFor(
  org: Org,
  asker: AgentRecord | undefined,
  asked: Asked,
): { backends: string[]; judge?: string } {
  const isOrdinary = asked.command === undefined && asked.isolation !== 'none';
  const choices = asker && isEa(asker) && isOrdinary ? [goalOf(org, asker), asker] : [];
  const chosen = choices.find((each) => each?.bestOf?.length);
  if (chosen?.bestOf) return { backends: chosen.bestOf, judge: chosen.judge };
  const { best_of: backends = [], judge } = asked;
  const single = (['backend', 'command', 'model', 'reasoning_effort'] as const).find((key) => asked[key] !== undefined);
  if (backends.length > 0 && single)
    throw new Refusal(`"${single}" is for a single worker, so it cannot be used with "best_of".`);
  checkLineUp(org, backends, judge);
  return { backends, judge };
}

/** A command that an agent names as the judge is fed what agents have written, and may well run that. */
export async function clearJudge(asker: Member, judge: string, cwd: string, signal: AbortSignal): Promise<void> {
  if (asker.org.backends.named(judge).lineFor?.('') === undefined) return;
  const action = { kind: 'command', command: UNKNOWN_COMMAND, cwd } as const;
  await asker.require({ title: `Run "${judge}" on the task and on whatever its workers write`, action }, signal);
}

/** Refuses a choice of backends and judge that cannot work. */
export function checkLineUp({ backends }: Pick<Org, 'backends'>, bestOf: string[], judge: string | undefined): void {
  if (judge !== undefined && bestOf.length === 0)
    throw new Refusal('A judge chooses among several attempts. Also name the backends that should make them.');
  for (const name of [...bestOf, ...(judge === undefined ? [] : [judge])]) {
    if (backends.named(name).typesInto)
      throw new Refusal(
        `"${name}" is a terminal agent, and Cadre cannot tell when one has finished. Name an agent or a command.`,
      );
  }
}
