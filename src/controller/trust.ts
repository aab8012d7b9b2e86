import { z } from 'zod';
import { landingSettings } from '../config/landing';
import { operationsOn, type CallContext } from '../operations/operation';
import type { Fold } from '../store/journal';
import type { Host } from './host';

const trustEvent = z.object({
  trusted: z.boolean().optional(),
  /** The lines that the user has agreed to. They count in the folder's settings though it is not trusted. */
  approved: landingSettings.pick({ setup: true, setupInputs: true, verify: true }).partial().optional(),
  /** The user has said no when Cadre offered to find those lines. */
  hasDeclinedSetUp: z.boolean().optional(),
});

export type Trust = z.infer<typeof trustEvent>;

export const trustFold: Fold<Trust, Trust> = {
  name: 'trust',
  event: trustEvent,
  initial: () => ({}),
  apply: (state, trust) => void Object.assign(state, trust),
};

export interface TrustContext extends CallContext {
  host: Pick<Host, 'trustsFolder'>;
  trust: Trust;
  setTrust: (trust: Trust) => Promise<void>;
}

const operation = operationsOn<TrustContext>();

export const trustFolder = operation({
  name: 'trust_folder',
  description: "Let this folder's .cadre/ loosen permissions, define backends and replace prompts, or stop letting it.",
  for: 'people',
  input: z.strictObject({ trusted: z.boolean().default(true) }),
  async run({ trusted }, { setTrust, host }) {
    await setTrust(trusted ? { trusted } : { trusted, approved: {} });
    return { trusted, ...(!trusted && host.trustsFolder && { isTrustedByEditor: true }) };
  },
});

export const getTrust = operation({
  name: 'get_trust',
  description: 'Say whether `cadre trust` has trusted this folder. VS Code has its own Workspace Trust.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({}),
  run: (_input, { trust }) => Promise.resolve({ trusted: trust.trusted === true }),
});
