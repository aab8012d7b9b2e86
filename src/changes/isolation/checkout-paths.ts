import path from 'node:path';
import { isInside, realPath } from '../../system/paths';
import type { Repository } from '../repository';

/** Before a path: the start of the text, a separator, `#!`, `file://`, or a compiler's option such as `-I`. */
const BEFORE = String.raw`(?<=^|[\s=:;,'"(!]|://|(?:^|\s)-[A-Z])`;
const AFTER = String.raw`(?![\w.-])`;

/** Turns paths in the user's checkout into those of the same files in one worktree. */
export class CheckoutPaths {
  /** The user's checkout, and the repository's main one if that is another. The longer path comes first. */
  readonly checkouts: string[];
  /** Folders that may lie in a checkout and are no part of the project. */
  private readonly foreign: string[];
  private readonly mention: RegExp;

  constructor(
    { root, commonDir, stateDir, home }: Repository,
    readonly worktree: string,
  ) {
    const main = path.basename(commonDir) === '.git' ? [path.dirname(realPath(commonDir))] : [];
    this.checkouts = [...new Set([root, ...main])].sort((a, b) => b.length - a.length);
    this.foreign = [stateDir, home]
      .map(realPath)
      .filter((folder) => this.checkouts.some((checkout) => isInside(checkout, folder)));
    const names = [...this.foreign, ...this.checkouts].map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
    this.mention = new RegExp(`${BEFORE}(?:${names.join('|')})${AFTER}`, 'g');
  }

  /** Nothing for a path outside the checkout. It goes by the text, so follow links first. */
  counterpart(target: string): string | undefined {
    const checkout = this.checkouts.find((each) => isInside(each, target));
    if (checkout === undefined || this.foreign.some((folder) => isInside(folder, target))) return undefined;
    return path.join(this.worktree, path.relative(checkout, target));
  }

  inText(text: string): string {
    return text.replace(this.mention, (name) => (this.foreign.includes(name) ? name : this.worktree));
  }
}
