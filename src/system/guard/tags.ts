import { randomUUID } from 'node:crypto';
import type { Environment } from '../child';

/**
 * Lists the trees that a process belongs to, outermost first. Descendants inherit it, so it still identifies one
 * that has left both its parent and its session.
 */
export const TREES_VARIABLE = 'CADRE_TREES';

const ASSIGNMENT = new RegExp(`(?:^|[\\0 ])${TREES_VARIABLE}=([0-9a-f,]+)`);

export function newTag(): string {
  // Unlike `randomBytes`, this draws on a pool. Its first and last digits are all random.
  const id = randomUUID();
  return id.slice(0, 8) + id.slice(-8);
}

/** Adds `tag` to the trees of this process, which has some when another guard started it. */
export function withTag(env: Environment, tag: string): Environment {
  const outer = process.env[TREES_VARIABLE];
  return { ...env, [TREES_VARIABLE]: outer ? `${outer},${tag}` : tag };
}

export function ownTags(): string[] {
  return process.env[TREES_VARIABLE]?.split(',') ?? [];
}

/** The tags in an environment as the system lists it. */
export function tagsIn(listing: string): string[] {
  return ASSIGNMENT.exec(listing)?.[1]?.split(',') ?? [];
}
