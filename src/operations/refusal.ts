/** An operation was refused, and changed nothing. The message says why, and what to do instead. */
export class Refusal extends Error {}
