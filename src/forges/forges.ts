import type { ForgeSettings } from '../config/forge';
import type { Clock } from '../system/clock';
import { apiOf, knownSites } from './address';
import { ForgeError, ifStatus, type Forge, type Site } from './forge';
import { forgeFetch, type ReplyCache, type SignIn } from './http';
import { findSignIn, notSignedIn, type TokenSources } from './sign-in';

/** Opens clients for the forges that the user has configured. */
export class Forges {
  private readonly cache: ReplyCache = new Map();

  constructor(
    private readonly settings: () => ForgeSettings,
    private readonly sources: TokenSources,
    private readonly clock: Clock,
  ) {}

  /** It is looked up at each use, so that signing in again takes effect at once. */
  async signIn(site: Site): Promise<SignIn | undefined> {
    const settings = this.settings();
    if (!knownSites(settings).some(({ url }) => url === site.url))
      throw new ForgeError(`forge.url is no longer ${site.url}, so Cadre does not contact that server.`, {
        retryAt: 0,
        needsUser: true,
      });
    return findSignIn(site, settings, this.sources);
  }

  notSignedIn(site: Site): ForgeError {
    return notSignedIn(site, this.settings());
  }

  /** The repository that one is a fork of. */
  async parentOf(site: Site, repository: string, signal: AbortSignal): Promise<string | undefined> {
    const forge = await this.open(site, repository, await this.signIn(site), signal);
    return forge.parentOf().catch(ifStatus([401, 403, 404], undefined));
  }

  /** Without `signIn` it can read what is public. */
  async open(site: Site, repository: string, signIn: SignIn | undefined, signal: AbortSignal): Promise<Forge> {
    const Client = site.kind === 'github' ? (await import('./github')).GitHub : (await import('./gitea')).Gitea;
    return new Client(apiOf(site), repository, forgeFetch(site, signIn, this.cache, signal, this.clock));
  }
}
