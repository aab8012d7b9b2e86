import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { CACHE, runInBackground, SetupError } from './programs.mjs';

export const CODE_SERVER = ['code-server=4.114.0'];
const AGENT_NODE = 22;
const NODE = [`nodejs=${AGENT_NODE}`];

/** Installs go one after another, because they share the installer's own cache. */
let lastInstall = Promise.resolve();

/** The conda prefix that holds code-server and its Node.js. */
export async function codeServer() {
  if (process.platform === 'win32') throw new SetupError('code-server does not run on Windows.');
  return fromCondaForge(CODE_SERVER);
}

/** The packages that bring a Node.js new enough for Claude Code's adapter, or none if this one is. */
export function agentNodePackages(withCodeServer) {
  if (parseInt(process.versions.node) >= AGENT_NODE) return undefined;
  return withCodeServer || isDownloaded(CODE_SERVER) ? CODE_SERVER : NODE;
}

/** Node.js for Windows, to run in Wine. */
export async function windowsNode() {
  return path.join(await fromCondaForge(NODE, 'win-64'), 'node.exe');
}

/** Gives the prefix in the cache that holds these packages, and installs them on first use. The first one names it. */
export function fromCondaForge(packages, platform) {
  const prefix = prefixOf(packages, platform);
  const install = async () => {
    if (isDownloaded(packages, platform)) return prefix;
    const installer = findInstaller();
    if (!installer) throw new SetupError(installerAdvice(packages.slice(0, 1)));
    console.log(`Installing ${packages.join(', ')} from conda-forge in ${prefix}…`);
    fs.rmSync(prefix, { recursive: true, force: true });
    const source = ['--override-channels', '-c', 'conda-forge', ...(platform ? ['--platform', platform] : [])];
    await runInBackground(installer, ['create', '-y', '-q', '-p', prefix, ...source, ...packages]);
    return prefix;
  };
  return (lastInstall = lastInstall.then(install, install));
}

/** A package is recorded once it and all that it needs are in place. */
export function isDownloaded(packages, platform) {
  const folder = path.join(prefixOf(packages, platform), 'conda-meta');
  const records = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return packages.every((name) => records.some((file) => file.startsWith(name.replace('=', '-'))));
}

export function findInstaller() {
  const canStart = (program) => spawnSync(program, ['--version']).status === 0;
  return ['micromamba', process.env.MAMBA_EXE, 'mamba', 'conda'].filter(Boolean).find(canStart);
}

export function installerAdvice(packages) {
  return `To fetch ${packages.join(', ')} from conda-forge, install micromamba, mamba or conda. micromamba is one file, and needs no root: https://mamba.readthedocs.io`;
}

function prefixOf([first], platform) {
  return path.join(CACHE, [...first.split('='), platform].filter(Boolean).join('-'));
}
