import path from 'node:path';
import type { Environment } from '../../system/child';
import { isInside, realPath } from '../../system/paths';
import { GIT_PLACES } from '../git';
import type { CheckoutPaths } from './checkout-paths';

/** These describe where Cadre was started. A shell with direnv's hook would use its own to unload the folder's tools. */
const OF_THE_CALLER =
  /^(?:PWD|OLDPWD|INIT_CWD|DIRENV_(?:DIR|FILE|DIFF|WATCHES)|npm_package_\w+|npm_config_local_prefix)$/;
/** These name a program's own settings, sign-in or certificates. They are no part of the project, wherever they lie. */
const OF_A_PROGRAM =
  /^(?:HOME|TMPDIR|CADRE_\w+|XDG_\w+|(?:CLAUDE|CODEX|GEMINI|OPENCODE|CURSOR)_\w+|GOOGLE_APPLICATION_CREDENTIALS|\w+_CA_(?:CERTS|BUNDLE)|SSL_CERT_\w+)$/;

/** The environment with each path into the checkout turned into the worktree's. */
export function variablesFor(paths: CheckoutPaths, env: Environment): Environment {
  function turn(entry: string): string {
    if (!path.isAbsolute(entry)) return entry;
    const real = realPath(entry);
    // A link in the checkout may lead out of it, as that of a Nix profile does.
    return paths.counterpart(real) ?? (paths.checkouts.some((checkout) => isInside(checkout, entry)) ? real : entry);
  }
  const kept = Object.entries(env).filter(([name]) => !OF_THE_CALLER.test(name) && !GIT_PLACES.test(name));
  return Object.fromEntries(
    kept.map(([name, value]) => [
      name,
      OF_A_PROGRAM.test(name) ? value : paths.inText(value.split(path.delimiter).map(turn).join(path.delimiter)),
    ]),
  );
}
