import type { Grant } from './action';

/** Why a part of an action is not simply allowed. The policy's default decides what follows from it. */
export type Concern =
  | { kind: 'forbidden'; reason: string }
  /** No setting allows it. */
  | { kind: 'needs-person'; reason: string }
  /** It cannot be told from something forbidden. */
  | { kind: 'unclear'; reason: string }
  /** No rule speaks of it. `grant` and `rule`, where present, would each allow it. */
  | { kind: 'unruled'; reason: string; grant?: Grant; rule?: string };
