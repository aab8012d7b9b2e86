import type { ForgeSettings } from '../../config/forge';
import { knownSites, repositoryAt } from '../../forges/address';
import { ForgeError, isSameName, type Site } from '../../forges/forge';
import type { Git } from '../git';
import type { Target } from '../goals/state';
import { branchName } from '../repository';
import type { Route } from './state';

type ParentOf = (site: Site, repository: string) => Promise<string | undefined>;

/** Which remotes the work for a branch of the user's goes to. `base` is a guess, which that remote may not have. */
export async function findRoute(
  git: Git,
  { ref, base: start }: Pick<Target, 'ref' | 'base'>,
  settings: ForgeSettings,
  parentOf: ParentOf,
): Promise<Omit<Route, 'branch'>> {
  const remotes = (await git.text('remote')).split('\n').filter(Boolean);
  const known = (name: string | undefined): string | undefined => remotes.find((each) => each === name);
  const own = (key: string): Promise<string | undefined> => configOf(git, `branch.${branchName(ref)}.${key}`);
  const named = remotes.find((name) => start?.startsWith(`${name}/`));
  const tracked = known(await own('remote'));
  const usual = named ?? tracked ?? known('origin') ?? (remotes.length === 1 ? remotes[0] : undefined);
  let remote = settings.remote === '' ? usual : known(settings.remote);
  if (remotes.length === 0)
    throw new ForgeError('This repository has no remote. Add one with "git remote add origin URL".');
  if (remote === undefined)
    throw new ForgeError(`Set forge.remote to one of this repository's remotes: ${remotes.join(', ')}.`);

  const sites = knownSites(settings);
  async function isForkOf(fork: string | undefined, parent: string | undefined): Promise<boolean> {
    if (fork === undefined || parent === undefined || fork === parent) return false;
    const [child, other] = await Promise.all([placeOf(git, sites, fork), placeOf(git, sites, parent)]);
    if (!child && !other) return parent === 'upstream';
    if (!child || child.site.url !== other?.site.url) return false;
    return isSameName(await parentOf(child.site, child.repository), other.repository);
  }
  let pushRemote = known((await own('pushRemote')) ?? (await configOf(git, 'remote.pushDefault')));
  if (settings.remote === '' && (await isForkOf(remote, known('upstream'))))
    [pushRemote, remote] = [pushRemote ?? remote, 'upstream'];
  pushRemote ??= (await isForkOf(known('origin'), remote)) ? 'origin' : remote;

  const [place, source] = await Promise.all([placeOf(git, sites, remote), placeOf(git, sites, pushRemote, true)]);
  const forge = place && source?.site.url === place.site.url ? { ...place, source: source.repository } : undefined;
  const base =
    named === undefined ? branchName((tracked && (await own('merge'))) ?? ref) : (start ?? '').slice(named.length + 1);
  return { remote, pushRemote, base, from: ref, forge };
}

/** With `insteadOf` applied. */
export async function urlOf(git: Git, remote: string, isForPush = false): Promise<string> {
  const { code, stdout } = await git.run(['remote', 'get-url', ...(isForPush ? ['--push'] : []), '--', remote], {
    accept: [2],
  });
  if (code !== 0)
    throw new ForgeError(`The remote ${remote} is gone. Add it again with "git remote add ${remote} URL".`);
  return stdout.toString().trim();
}

async function placeOf(
  git: Git,
  sites: Site[],
  remote: string,
  isForPush = false,
): Promise<{ site: Site; repository: string } | undefined> {
  // `insteadOf` may lead from the forge's address to a mirror's or an SSH alias, or from a short name to the forge's.
  const written =
    (isForPush && (await configOf(git, `remote.${remote}.pushurl`))) || (await configOf(git, `remote.${remote}.url`));
  for (const url of [await urlOf(git, remote, isForPush), written ?? ''])
    for (const site of sites) {
      const repository = repositoryAt(site, url);
      if (repository !== undefined) return { site, repository };
    }
  return undefined;
}

async function configOf(git: Git, key: string): Promise<string | undefined> {
  return (await git.run(['config', '--get', key], { accept: [1] })).stdout.toString().trim() || undefined;
}
