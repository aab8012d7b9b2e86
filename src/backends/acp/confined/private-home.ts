import fs from 'node:fs/promises';
import path from 'node:path';
import type { Needs } from '../../../sandbox/sandboxes';
import { PRIVATE_DIR, PRIVATE_FILE } from '../../../store/layout';
import { realPath } from '../../../system/paths';
import { namesIn } from '../../project/config-file';
import { SignInCopy, type TokenFields } from './sign-in-copy';

/** Instructions, scripts and programs, which a user's settings can name in any vendor's folder. */
const USERS_OWN = /\.(?:md|txt|sh|py|[cm]?[jt]s)$|^(?:bin|scripts|hooks|skills|agents|commands|node_modules)$/;

/** One of a vendor's folders. A confined agent gets a private one in its place, and keeps its conversation there. */
export interface VendorFolder {
  /** The user's own. */
  real: string;
  /** The variable that moves it. */
  variable: string;
  /** The variable names the folder above it, as `XDG_DATA_HOME` does. */
  namesParent?: boolean;
  /** The names in it that the agent reads, besides the user's instructions and scripts. */
  settings?: RegExp;
  /** The text of each file that the agent must be able to write. It is made anew at each start, unless it is empty. */
  copies?: Record<string, string>;
  signIn?: { name: string; tokens: TokenFields };
}

/** Adds private folders under `stateDir` to an agent's other needs. Nothing of that agent's may be running. */
export async function withPrivateHome(stateDir: string, folders: VendorFolder[], needs: Needs): Promise<Needs> {
  const env = { ...needs.env };
  const links = { ...needs.links };
  const [read, write] = [[...(needs.read ?? [])], [...(needs.write ?? [])]];
  const signIns: SignInCopy[] = [];
  for (const folder of folders) {
    const { real, variable, namesParent, copies = {}, signIn } = folder;
    const named = path.join(stateDir, variable.toLowerCase());
    const own = namesParent ? path.join(named, path.basename(real)) : named;
    await fs.mkdir(own, PRIVATE_DIR);
    if (namesParent) await linkNeighbours(real, named);
    await reset(own, folder);
    env[variable] = named;
    write.push(own);
    for (const name of (await namesIn(real)).filter((each) => isSetting(each, folder))) {
      const file = path.join(realPath(real), name);
      read.push(file, ...(await linksIn(file)));
      if (!copies[name]) links[path.join(own, name)] = realPath(file);
      // A link is hidden with the folder that holds it, and a setting may name it by that path.
      if (realPath(file) !== file) links[file] = await fs.readlink(file);
    }
    if (signIn) {
      const [copy, origin] = [path.join(own, signIn.name), `${named}.sign-in`];
      signIns.push(new SignInCopy({ real: path.join(real, signIn.name), copy, origin }, signIn.tokens));
    }
  }
  for (const signIn of signIns) signIn.start();
  const onEnd = (): Promise<void> => Promise.resolve().then(() => signIns.forEach((signIn) => signIn.end()));
  return { ...needs, env, links, read, write, onEnd };
}

function isSetting(name: string, { settings, signIn }: VendorFolder): boolean {
  return name !== signIn?.name && (USERS_OWN.test(name) || (settings?.test(name) ?? false));
}

/** Drops every setting that the agent's last run has left. Neither `rm` nor an exclusive write follows a link. */
async function reset(own: string, folder: VendorFolder): Promise<void> {
  const copies = Object.entries(folder.copies ?? {});
  const left = (await namesIn(own)).filter((name) => isSetting(name, folder));
  for (const name of [...left, ...copies.map(([each]) => each)])
    await fs.rm(path.join(own, name), { recursive: true, force: true });
  for (const [name, text] of copies)
    if (text) await fs.writeFile(path.join(own, name), text, { mode: PRIVATE_FILE, flag: 'wx' });
}

/** Other programs go by the same variable, and must still find their folders. The agent cannot write to `parent`. */
async function linkNeighbours(real: string, parent: string): Promise<void> {
  const present = new Set(await namesIn(parent));
  const missing = (await namesIn(path.dirname(real))).filter((name) => !present.has(name));
  await Promise.all(missing.map((name) => fs.symlink(path.join(path.dirname(real), name), path.join(parent, name))));
}

/** A skill is often a link into another vendor's folder, which is hidden. */
async function linksIn(folder: string): Promise<string[]> {
  const entries = await fs.readdir(folder, { withFileTypes: true }).catch(() => []);
  return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => path.join(folder, name));
}
