import path from 'node:path';
import { isInside } from '../system/paths';
import type { Concern } from './concern';

/** Where an agent works. */
export interface Place {
  /** The workspace folder. */
  folder: string;
  /** The agent's own folder. */
  workdir: string;
  /** For an agent in a worktree: the user's checkout, which it may not change. */
  offLimits?: string;
  /** Where the user's settings and Cadre's state are. */
  home?: string;
  /** The action would happen inside the sandbox. */
  isConfined?: boolean;
  /** Follows symlinks. */
  resolve(path: string): string;
}

/** These files control what Cadre allows, and what git, the editor, direnv and the coding agents run. */
export const GUARDED = [
  ...['.cadre', '.git', '.vscode', '.mcp.json', '.envrc'],
  ...['.claude', '.codex', '.cursor', '.gemini', '.env'],
  ...['.opencode', 'opencode.json', 'opencode.jsonc', 'tui.json', 'tui.jsonc'],
];
const HOME = "Cadre's settings or state";

export function inWorkdir(target: string, place: Place): boolean {
  return isInside(place.resolve(place.workdir), place.resolve(target));
}

export function inWorkspace(target: string, place: Place): boolean {
  return inWorkdir(target, place) || isInside(place.resolve(place.folder), place.resolve(target));
}

export function readConcerns(target: string, place: Place): Concern[] {
  if (inWorkspace(target, place)) return [];
  return [{ kind: 'unruled', reason: `It reads ${place.resolve(target)}, outside the workspace folder.` }];
}

/** A redirection may leave the agent's folder under `auto-approve`, since the command itself could. */
export function editConcern(target: string, place: Place, by: 'tool' | 'redirection'): Concern {
  const real = place.resolve(target);
  const concern = protectedConcern(target, place);
  if (concern) return concern;
  if (inWorkdir(target, place)) return { kind: 'unruled', reason: `It changes ${real}.`, grant: { kind: 'edits' } };
  return {
    kind: by === 'tool' ? 'needs-person' : 'unruled',
    reason: `It changes ${real}, outside the agent's folder.`,
  };
}

/** For a change that no rule and no default can allow. */
export function protectedConcern(target: string, place: Place): Concern | undefined {
  const real = place.resolve(target);
  // An agent's own folder may lie in either, as a worktree lies in Cadre's home.
  const isAround = (folder: string | undefined): boolean =>
    folder !== undefined &&
    isInside(place.resolve(folder), real) &&
    !(inWorkdir(target, place) && isInside(place.resolve(folder), place.resolve(place.workdir)));
  if (isAround(place.offLimits)) {
    return {
      kind: 'forbidden',
      reason: `It changes ${real}, in the user's own checkout. Work only in ${place.workdir}.`,
    };
  }
  const guarded = GUARDED.find((name) => isGuarded(name, [target, real], place));
  if (guarded) return guardedConcern(real, guarded);
  return isAround(place.home) ? guardedConcern(real, HOME) : undefined;
}

/** For deleting or moving a folder that has something protected in it. */
export function removalConcerns(target: string, place: Place): Concern[] {
  const real = place.resolve(target);
  return [place.offLimits, path.join(place.folder, '.git'), path.join(place.workdir, '.git'), place.home].flatMap(
    (inner) => (inner !== undefined && isInside(real, place.resolve(inner)) && protectedConcern(inner, place)) || [],
  );
}

/** For a redirection whose file is known only when it runs. */
export function unknownEditConcern(target: string, place: Place): Concern {
  const reason = `It writes to ${target}, whose path is known only when the command runs.`;
  return likelyProtected(target, place) ?? { kind: 'unclear', reason };
}

/** As `protectedConcern`, going by what a path spells out when its folder or a part of it is not known. */
export function likelyProtected(target: string, place: Place): Concern | undefined {
  const guarded = GUARDED.find((name) => target.toLowerCase().split('/').includes(name));
  if (guarded) return guardedConcern(target, guarded);
  if (target.includes('CADRE_HOME')) return guardedConcern(target, HOME);
  return protectedConcern(path.resolve(place.workdir, target), place);
}

function guardedConcern(target: string, guarded: string): Concern {
  return { kind: 'needs-person', reason: `It changes ${target}, and a change to ${guarded} needs a person.` };
}

/**
 * Ignores case, as the file systems of macOS and Windows do. A worktree's own copy counts, since it lands in the
 * folder. So does one in a subfolder, since an agent can be started there.
 */
function isGuarded(name: string, spellings: string[], place: Place): boolean {
  const targets = spellings.map((target) => target.toLowerCase());
  const roots = [place.folder, place.workdir];
  const isNested = roots
    .flatMap((root) => [root, place.resolve(root)])
    .map((folder) => folder.toLowerCase())
    .some((folder) =>
      targets.some(
        (target) => isInside(folder, target) && path.relative(folder, target).split(path.sep).includes(name),
      ),
    );
  // The name may also be a link to some other place.
  return (
    isNested ||
    roots
      .map((root) => place.resolve(path.join(root, name)))
      .some((folder) => targets.some((target) => isInside(folder.toLowerCase(), target)))
  );
}
