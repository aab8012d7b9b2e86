import type { Grant } from './action';

/** Why a part of an action is not simply allowed. The policy's default decides what follows from it. */
export type Concern =
  | { kind: 'forbidden'; reason: string }
  /** No setting allows it. With a `grant`, a person may allow it for good. */
  | { kind: 'needs-person'; reason: string; grant?: Grant }
  /** It asks for a person's words, and not for leave. */
  | { kind: 'question'; reason: string }
  /** It cannot be told from something forbidden. */
  | { kind: 'unclear'; reason: string }
  /** No rule speaks of it. `grant` and `rule`, where present, would each allow it. */
  | { kind: 'unruled'; reason: string; grant?: Grant; rule?: string };
