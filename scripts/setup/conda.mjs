import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { CACHE, run, SetupError } from './programs.mjs';

const CODE_SERVER = '4.114.0';
const AGENT_NODE = 22;
const IPYKERNEL = 7;
const GITEA = '1.25.5';

/** The conda prefix that holds code-server and its Node.js. */
export async function codeServer() {
  if (process.platform === 'win32') throw new SetupError('code-server does not run on Windows.');
  return install('code-server', CODE_SERVER);
}

/** A Node.js new enough for Claude Code's adapter. */
export async function agentNode() {
  if (parseInt(process.versions.node) >= AGENT_NODE) return process.execPath;
  try {
    const prefix = installed('code-server', CODE_SERVER) ?? (await install('nodejs', AGENT_NODE));
    return path.join(prefix, process.platform === 'win32' ? 'node.exe' : 'bin/node');
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    throw new SetupError(
      `The real agents need Node.js ${AGENT_NODE} or later. Run the tests on it, or: ${error.message}`,
    );
  }
}

/** A Python with ipykernel and Matplotlib. */
export async function kernelPython() {
  const prefix = await install('ipykernel', IPYKERNEL, ['matplotlib-base', 'pip', 'setuptools']);
  return path.join(prefix, process.platform === 'win32' ? 'python.exe' : 'bin/python');
}

/** The folder that holds Gitea, GitHub's `gh` and Git LFS. */
export async function forgeTools() {
  return path.join(await install('gitea', GITEA, ['gh', 'git-lfs']), 'bin');
}

/** Node.js for Windows, to run in Wine. */
export async function windowsNode() {
  return path.join(await install('nodejs', AGENT_NODE, [], 'win-64'), 'node.exe');
}

function prefixOf(name, version, platform) {
  return path.join(CACHE, [name, version, platform].filter(Boolean).join('-'));
}

function installed(name, version, platform) {
  const prefix = prefixOf(name, version, platform);
  return isRecorded(prefix, `${name}-${version}`) ? prefix : undefined;
}

/** A package is recorded once it and all that it needs are in place. */
function isRecorded(prefix, name) {
  const records = path.join(prefix, 'conda-meta');
  return fs.existsSync(records) && fs.readdirSync(records).some((file) => file.startsWith(name));
}

/** It needs no npm package, so that CI can download while `npm ci` runs. */
function canStart(program) {
  return spawnSync(program, ['--version']).status === 0;
}

async function install(name, version, extras = [], platform) {
  const prefix = prefixOf(name, version, platform);
  if (installed(name, version, platform) && extras.every((extra) => isRecorded(prefix, extra))) return prefix;
  const installer = ['micromamba', process.env.MAMBA_EXE, 'mamba', 'conda'].filter(Boolean).find(canStart);
  if (!installer) {
    throw new SetupError(
      `Install micromamba (https://mamba.readthedocs.io), which fetches ${name} ${version} from conda-forge.`,
    );
  }
  console.log(`Installing ${name} ${version} from conda-forge in ${prefix}…`);
  fs.rmSync(prefix, { recursive: true, force: true });
  run(installer, [
    'create',
    '-y',
    '-q',
    '-p',
    prefix,
    ...(platform ? ['--platform', platform] : []),
    '--override-channels',
    '-c',
    'conda-forge',
    `${name}=${version}`,
    ...extras,
  ]);
  return prefix;
}
