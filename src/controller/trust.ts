import { z } from 'zod';
import { operationsOn, type CallContext } from '../operations/operation';
import type { Fold } from '../store/journal';

const trustEvent = z.object({ trusted: z.boolean() });
export type Trust = z.infer<typeof trustEvent>;

export const trustFold: Fold<Trust, Trust> = {
  name: 'trust',
  event: trustEvent,
  initial: () => ({ trusted: false }),
  apply: (state, { trusted }) => void (state.trusted = trusted),
};

const operation = operationsOn<CallContext & { setTrust: (trusted: boolean) => Promise<void> }>();

export const trustFolder = operation({
  name: 'trust_folder',
  description: "Let this folder's .cadre/ loosen permissions, define backends and replace prompts, or stop letting it.",
  for: 'people',
  input: z.strictObject({ trusted: z.boolean().default(true) }),
  async run({ trusted }, { setTrust }) {
    await setTrust(trusted);
    return { trusted };
  },
});
