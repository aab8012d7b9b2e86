import type { ForgeSettings } from '../config/forge';
import { ForgeError, type Site } from './forge';

export const GITHUB: Site = { kind: 'github', url: 'https://github.com' };

/** The forge that the settings name, which alone gets the token of `forge.tokenEnv`. */
export function configuredSite({ kind, url }: Pick<ForgeSettings, 'kind' | 'url'>): Site {
  // The forge is never taken from the remote, which would hand the token to the host of any repository that the user
  // clones.
  if (url === '' && kind === 'gitea') throw new ForgeError('Set forge.url to the address of your Gitea or Forgejo.');
  const parsed = URL.parse(url || GITHUB.url);
  if (!parsed) throw new ForgeError(`forge.url is not an address: ${url}`);
  const address = parsed.origin + parsed.pathname.replace(/(?:\/api\/v[13])?\/*$/, '');
  if (address === GITHUB.url || address === 'https://api.github.com') return GITHUB;
  if (kind === '') throw new ForgeError(`Set forge.kind to "github" or "gitea", to say what runs at ${address}.`);
  return { kind, url: address };
}

/** The forges that Cadre may talk to. */
export function knownSites(settings: ForgeSettings): Site[] {
  return [configuredSite(settings), GITHUB];
}

export function apiOf({ kind, url }: Site): string {
  if (kind === 'gitea') return `${url}/api/v1`;
  const { host } = new URL(url);
  return host === 'github.com' || host.endsWith('.ghe.com') ? `https://api.${host}` : `${url}/api/v3`;
}

/** The `owner/name` that a git remote's address stands for, if it is on this forge. */
export function repositoryAt(site: Site, remote: string): string | undefined {
  const home = new URL(site.url);
  const url = URL.parse(remote.includes('://') ? remote : remote.replace(/^([^/]+?):\/?/, 'ssh://$1/'));
  if (!url) return undefined;
  const prefix = home.pathname.replace(/\/?$/, '/');
  const isWeb = url.protocol.startsWith('http');
  const isThere = isWeb
    ? url.host.replace(/^www\./, '') === home.host.replace(/^www\./, '') && url.pathname.startsWith(prefix)
    : url.protocol.includes('ssh') && [home.hostname, `ssh.${home.hostname}`].includes(url.hostname.toLowerCase());
  const path = url.pathname.slice(isWeb ? prefix.length : 1).replace(/(?:\.git)?\/*$/, '');
  return isThere && /^[\w.-]+\/[\w.-]+$/.test(path) ? path : undefined;
}

/** The addresses of issues in a text, each with that of its repository. */
export function issuesIn(text: string): { repository: string; number: number }[] {
  return [...text.matchAll(/(https?:\/\/[^\s<>|]{1,300}?)\/issues\/(\d{1,9})\b/g)].map(
    ([, repository = '', number]) => ({
      repository,
      number: Number(number),
    }),
  );
}
