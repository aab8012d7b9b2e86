import { withoutSlackTokens } from '../config/slack';
import { stateDirOf } from '../store/layout';
import type { Environment, Processes } from '../system/child';
import { folderEnvironment } from '../system/folder-env';
import { cliOf, withCadreCommand } from './command-shim';
import type { Host } from './host';

/** What the user's shell would have in a folder. It holds the forge's token and Temporal's key, which no agent or command of an agent's may get. */
export class UsersEnvironment {
  private known: Promise<Environment> | undefined;

  constructor(
    private readonly folder: string,
    private readonly host: Host,
    private readonly processes: Processes,
    private readonly isTrusted: () => boolean,
  ) {}

  /** It is worked out once, unless it is wanted `fresh`. */
  read(fresh = false): Promise<Environment> {
    const { folder, host, processes } = this;
    if (fresh || !this.known)
      this.known = host
        .environment(processes)
        .then((env) => folderEnvironment(env, { folder, isTrusted: this.isTrusted() }, processes))
        .then((env) => withCadreCommand(withoutSlackTokens(env), stateDirOf(host.home, folder), cliOf(host)));
    return this.known.then((env) => ({ ...env, ...host.proxy?.() }));
  }

  forget(): void {
    this.known = undefined;
  }
}
