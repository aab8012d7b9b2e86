import fs from 'node:fs';
import path from 'node:path';
import { CACHE, firstInstalled, run, SetupError } from './programs.mjs';

const CODE_SERVER = '4.114.0';
const AGENT_NODE = 22;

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

function prefixOf(name, version) {
  return path.join(CACHE, `${name}-${version}`);
}

/** A package is recorded once it and all that it needs are in place. */
function installed(name, version) {
  const prefix = prefixOf(name, version);
  const records = path.join(prefix, 'conda-meta');
  const complete =
    fs.existsSync(records) && fs.readdirSync(records).some((file) => file.startsWith(`${name}-${version}`));
  return complete ? prefix : undefined;
}

async function install(name, version) {
  const prefix = prefixOf(name, version);
  if (installed(name, version)) return prefix;
  const installer = await firstInstalled(['micromamba', process.env.MAMBA_EXE, 'mamba', 'conda'].filter(Boolean));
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
    '--override-channels',
    '-c',
    'conda-forge',
    `${name}=${version}`,
  ]);
  return prefix;
}
