// What tests and benchmark rows need besides the root's npm packages. Each pattern matches the paths of those that do.
import path from 'node:path';
import {
  agentNodePackages,
  CODE_SERVER,
  findInstaller,
  fromCondaForge,
  installerAdvice,
  isDownloaded,
} from '../setup/conda.mjs';
import { installDependencies } from '../setup/dependencies.mjs';
import { BROWSERS, editorForTests, expectsCodeServer } from '../setup/editors.mjs';
import { build, packageExtension } from '../setup/extension.mjs';
import { firstInstalled } from '../setup/programs.mjs';
import { isDebian, offerSystemPackages } from '../setup/system.mjs';

const USES_FORGE = /[\\/]pulls([\\/]|\.test\.ts$)/;
/** These must reach no real forge, or lay cables of their own, so they get a private network. */
export const NEEDS_OWN_NETWORK = new RegExp(`${USES_FORGE.source}|stress[\\\\/]remote[\\\\/]`);
const USES_EDITOR = /^test\/editor\/|\/rows\/(activation|crowd|long-chat)\./;
const USES_AGENTS = /^test\/(agents|editor)\/|\/rows\/parking\./;
const USES_PYTHON = /\/(jupyter|python|agents\/goal|agents\/sandboxed)\.test/;
const USES_DESKTOP = /\/(gui\/desktop|shared-servers)\.test/;
const NOT_UNIT = /^test\/(?!unit\/)/;

/** Debian's Chromium with no interface of its own. The pages and the journeys take a sixth less processor time in it. */
const HEADLESS_SHELL = 'chromium-headless-shell';

/** From conda-forge: the variable that tests read, its path in the prefix, the packages, and who needs it. */
const DOWNLOADS = [
  ['CADRE_TEST_PYTHON', 'bin/python', ['ipykernel=7', 'matplotlib-base', 'pip', 'setuptools'], USES_PYTHON],
  ['CADRE_TEST_FORGE_TOOLS', 'bin', ['gitea=1.25.5', 'gh', 'git-lfs'], USES_FORGE],
  [
    'CADRE_TEST_TEMPORAL',
    'bin/temporal',
    ['temporalio-cli=1.7.0'],
    /\/(remote\/|(agents|editor)\/remote\.|rows\/runners\.)/,
  ],
];

/** Folders with a lockfile of their own. */
const NPM_FOLDERS = [
  ['test/agents', USES_AGENTS],
  ['test/stress/pulls', USES_FORGE],
];

/** From the system: the Debian packages, the programs of which any one will do, and who needs it. */
const SYSTEM = [
  ['git', ['git'], /./],
  ['procps', ['ps'], NOT_UNIT],
  ['iproute2', ['ip'], NOT_UNIT],
  ['util-linux', ['unshare'], NOT_UNIT],
  ['bubblewrap', ['bwrap'], NOT_UNIT],
  ['socat', ['socat'], NOT_UNIT],
  ['curl', ['curl'], NOT_UNIT],
  ['openssl', ['openssl'], NOT_UNIT],
  ['chromium fonts-dejavu-core', BROWSERS, /\/(pages|gui|agents|editor|bench)\//],
  ...(isDebian() ? [[HEADLESS_SHELL, [HEADLESS_SHELL], /\/(pages|journeys)\//]] : []),
  ['openssh-client', ['ssh-keygen'], /\/goals\/commits\./],
  ['direnv', ['direnv'], /^test\/stress\/landing\//],
  ['git-crypt', ['git-crypt'], /^test\/stress\/landing\//],
  ['make', ['make'], /^test\/bench\//],
  ['xvfb', ['Xvfb'], USES_DESKTOP],
  ['xdotool', ['xdotool'], USES_DESKTOP],
  ['x11-utils', ['xev'], USES_DESKTOP],
  ['x11-xserver-utils', ['xmodmap'], USES_DESKTOP],
  ['x11-apps', ['xwd'], USES_DESKTOP],
  ['xterm', ['xterm'], USES_DESKTOP],
];

/**
 * Gets all that these files need, builds Cadre, and gives the variables that say where things are. Whatever the user must
 * do or agree to is said before anything is fetched. Each step that some files can do without runs through `attempt`.
 * `onInstalled` is called once the root's npm packages are there.
 */
export async function provide(files, { isAgreed, attempt = (_name, step) => step(), onInstalled }) {
  const isNeeded = (pattern) => files.some((file) => pattern.test(file.replaceAll(path.sep, '/')));
  const needed = (table) => table.filter((row) => isNeeded(row.at(-1)));
  const withCodeServer = isNeeded(USES_EDITOR) && expectsCodeServer();
  const node = agentNodePackages(withCodeServer);
  const agentNode = ['CADRE_TEST_NODE', process.platform === 'win32' ? 'node.exe' : 'bin/node', node, USES_AGENTS];

  const variables = { ...(!node && { CADRE_TEST_NODE: process.execPath }) };
  const tools = needed([agentNode, ...DOWNLOADS]);
  for (const [name] of tools) if (process.env[name]) variables[name] = process.env[name];
  const downloads = tools.filter(([name]) => !variables[name]);

  checkInstaller([...(withCodeServer ? [CODE_SERVER] : []), ...downloads.map(([, , packages]) => packages)]);
  const installSystemPackages = await offerSystemPackages(needed(SYSTEM), isAgreed);

  const buildCadre = async () => {
    await installDependencies();
    onInstalled?.();
    build();
    if (isNeeded(USES_EDITOR)) variables.CADRE_TEST_VSIX = (await packageExtension())[0];
  };
  const steps = await Promise.allSettled([
    buildCadre(),
    installSystemPackages && attempt('system packages', installSystemPackages),
    ...downloads.map(([name, place, packages]) =>
      attempt(packages[0], async () => (variables[name] = path.join(await fromCondaForge(packages), place))),
    ),
    ...needed(NPM_FOLDERS).map(([folder]) => attempt(folder, () => installDependencies(folder))),
  ]);
  for (const { status, reason } of steps) if (status === 'rejected') throw reason;

  variables.CADRE_TEST_LEAN_CHROMIUM = process.env.CADRE_TEST_CHROMIUM || (await firstInstalled([HEADLESS_SHELL]));
  if (isNeeded(USES_EDITOR)) await attempt('editor', async () => Object.assign(variables, await editorForTests()));
  return variables;
}

function checkInstaller(downloads) {
  const missing = new Set(downloads.filter((packages) => !isDownloaded(packages)).map(([first]) => first));
  if (missing.size > 0 && !findInstaller())
    console.log(`${installerAdvice([...missing])}\nUntil then, the tests that need them fail, and the others run.\n`);
}
