import { agentWithKey, readerOf } from './hierarchy';
import type { Org } from './org';
import type { AgentRecord } from './state';

/**
 * Gives the agent that reads mail to `addressee` on `thread`. An EA's thread gets one at its first use, which is set up
 * as the root is now. It exists as soon as this is called, so mail may follow without waiting.
 */
export async function openThread(
  org: Pick<Org, 'backends' | 'record' | 'services' | 'state'>,
  addressee: AgentRecord,
  thread: string,
  model?: string,
): Promise<AgentRecord> {
  const { state } = org;
  const reader = readerOf(state, addressee, thread);
  if (reader.parent !== undefined) return reader;
  const key = state.nextKey;
  const backend = org.backends.backendOf(reader);
  // The root's mode and model were chosen for the backend that it last ran on.
  const chosen = backend === reader.backend ? reader : undefined;
  await org.record({
    kind: 'thread_opened',
    key,
    parent: reader.key,
    thread,
    backend,
    overDefault: org.services.settings.current.agent.default,
    model: model ?? chosen?.model,
    mode: chosen?.mode,
    options: chosen?.options,
  });
  return agentWithKey(state, key);
}
