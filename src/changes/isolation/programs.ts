import fs from 'node:fs';
import path from 'node:path';
import { isInside } from '../../system/paths';
import { quoteCommand } from '../../system/shell-line';
import type { CheckoutPaths } from './checkout-paths';

/**
 * Fills `bin` with a stand-in for each program on the PATH that is a link into the checkout, as `npm link` makes. It runs the
 * worktree's copy, and fails if there is none. Says whether there was such a program.
 */
export async function shadowLinkedPrograms(paths: CheckoutPaths, searchPath: string, bin: string): Promise<boolean> {
  const folders = [...new Set(searchPath.split(path.delimiter))].filter(
    (folder) => path.isAbsolute(folder) && !isInside(paths.worktree, folder),
  );
  const listings = await Promise.allSettled(
    folders.map((folder) => fs.promises.readdir(folder, { withFileTypes: true })),
  );
  const entries = listings.flatMap((listing) => (listing.status === 'fulfilled' ? listing.value : []));
  // Of two programs with one name, the first counts.
  const links = [...new Map(entries.reverse().map((entry) => [entry.name, entry])).values()].filter((entry) =>
    entry.isSymbolicLink(),
  );
  const targets = await Promise.allSettled(
    links.map((link) => fs.promises.realpath(path.join(link.parentPath, link.name))),
  );
  await fs.promises.rm(bin, { recursive: true, force: true });
  for (const [at, target] of targets.entries()) {
    const counterpart = target.status === 'fulfilled' ? paths.counterpart(target.value) : undefined;
    if (counterpart === undefined) continue;
    await fs.promises.mkdir(bin, { recursive: true });
    const script = `#!/bin/sh\nexec ${quoteCommand([counterpart])} "$@"\n`;
    await fs.promises.writeFile(path.join(bin, links[at]?.name ?? ''), script, { mode: 0o755 });
  }
  return fs.existsSync(bin);
}
