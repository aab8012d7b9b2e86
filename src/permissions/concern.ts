import type { Grant } from './action';

/** Why a part of an action is not simply allowed. The policy's default decides what follows from it. */
export type Concern =
  | { kind: 'forbidden'; reason: string }
  /** No setting allows it. With a `grant`, a person may allow it for good. */
  | { kind: 'needs-person'; reason: string; grant?: Grant }
  /** It asks for a person's answer, and not for permission. */
  | { kind: 'question'; reason: string }
  /** Cadre cannot tell whether a deny rule matches it. */
  | { kind: 'unclear'; reason: string }
  /** No rule covers it. `grant` and `rule`, where present, would each allow it. */
  | { kind: 'unruled'; reason: string; grant?: Grant; rule?: string };
