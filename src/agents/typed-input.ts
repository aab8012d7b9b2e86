import type { Backend } from '../backends/contract';
import { Refusal } from '../operations/refusal';
import { UNKNOWN_COMMAND } from '../permissions/action';
import type { Org } from './org';
import type { AgentRecord } from './state';

/** What an agent sends to a terminal agent may well be run, so it goes through the gate as the sender's own command. */
export function clearInput(
  org: Pick<Org, 'member'>,
  sender: AgentRecord | undefined,
  receiver: AgentRecord,
  text: string,
  signal: AbortSignal,
): Promise<void> {
  const { session, workdir, teamRole } = org.member(receiver);
  if (sender && receiver.referee)
    throw new Refusal(`"${receiver.name}" gives an independent opinion, so it takes no mail from agents.`);
  if (sender && teamRole?.backend.runsCommand) {
    throw new Refusal(
      `"${receiver.name}" is a command of a team, which runs only for its tasks. Mail would run it now.`,
    );
  }
  return clearTyping(org, sender, { name: receiver.name, backend: session.knownBackend, cwd: workdir }, text, signal);
}

/** As `clearInput`, for a receiver that is yet to be spawned. */
export async function clearTyping(
  org: Pick<Org, 'member'>,
  sender: AgentRecord | undefined,
  { name, backend, cwd }: { name: string; backend: Backend | undefined; cwd: string },
  text: string,
  signal: AbortSignal,
): Promise<void> {
  if (!sender) return;
  const line = backend?.lineFor?.(text);
  if (line !== undefined) {
    await org
      .member(sender)
      .require({ title: `Run "${name}" on this input`, action: { kind: 'command', command: line, cwd } }, signal);
  }
  if (!backend?.typesInto) return;
  // Prose is not a command line, but an assistant runs "!rm" as one, and takes "y" for a person's consent.
  const command = backend.typesInto === 'program' ? text : UNKNOWN_COMMAND;
  const detail = command === text ? undefined : text;
  await org
    .member(sender)
    .require(
      { title: `Type into the terminal of "${name}"`, action: { kind: 'command', command, cwd }, detail },
      signal,
    );
}
