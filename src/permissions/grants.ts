import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Fold } from '../store/journal';
import type { Grant } from './action';

export const grantSchema: z.ZodType<Grant, Grant> = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('command'), words: z.array(z.string()) }),
  z.object({ kind: z.literal('edits') }),
  z.object({ kind: z.enum(['tool', 'host']), name: z.string() }),
]);

const grantEvent = z.object({ kind: z.enum(['granted', 'revoked']), grants: z.array(grantSchema) });
export type GrantEvent = z.infer<typeof grantEvent>;

/** What people have answered with "always". */
export const grantsFold: Fold<{ grants: Grant[] }, GrantEvent> = {
  name: 'permissions',
  event: grantEvent,
  initial: () => ({ grants: [] }),
  apply(state, { kind, grants }) {
    const others = state.grants.filter((held) => !grants.some((grant) => isDeepStrictEqual(grant, held)));
    state.grants = kind === 'granted' ? [...others, ...grants] : others;
  },
};
