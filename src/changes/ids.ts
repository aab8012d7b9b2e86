import { randomBytes } from 'node:crypto';

const STEM_LENGTH = 24;

/** An id that begins with the words of `name`, and is safe as the name of a branch and of a folder. */
export function newId(name: string, isTaken: (id: string) => boolean): string {
  const words = name
    .slice(0, 200)
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['work'];
  const stem = words.join('-').slice(0, STEM_LENGTH).replace(/-$/, '');
  // Long enough for several folders, and several CADRE_HOMEs, to share a repository's branch names.
  const id = `${stem}-${randomBytes(3).toString('hex')}`;
  return isTaken(id) ? newId(name, isTaken) : id;
}
