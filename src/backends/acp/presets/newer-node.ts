import { execFile } from 'node:child_process';
import fs from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import type { Environment } from '../../../system/child';
import { findProgram } from '../../../system/find-program';
import { outputOf } from '../../../system/output-of';
import type { MissingFault, Program, Where } from '../preset';
import { NODE_DOWNLOAD, pathFolders, whereCadreLooked, type Distribution } from './locate';

/**
 * Runs the script given as its first argument, or the program of that name on PATH. It holds no space, quote or
 * variable that a shell would touch, since `npx` passes it through one.
 */
const RUN_SCRIPT = `data:text/javascript;base64,${Buffer.from(
  `import fs from 'node:fs'; import path from 'node:path'; import url from 'node:url';
  delete process.env.ELECTRON_RUN_AS_NODE;
  const folders = process.env.PATH.split(path.delimiter);
  const script = folders.map((folder) => path.resolve(folder, process.argv[1])).find(fs.existsSync);
  await import(url.pathToFileURL((process.argv[1] = fs.realpathSync(script))));`,
).toString('base64')}`;

/** npm 10 puts the first word into its shell line unquoted, as npm 11 does on Windows, so a path cannot come first. */
const RUN = process.platform === 'win32' ? 'call' : 'exec';

const TIMEOUT_MS = 10_000;

export interface NodeNeed {
  major: number;
  /** The script behind the package's binary, relative to the package. */
  entry: string;
}

/**
 * The same program on a Node.js that is new enough. PATH is left alone, so that the agent's commands still
 * run on the user's own version.
 */
export async function onNewerNode(
  program: Program,
  { label, npm }: Distribution,
  { major, entry }: NodeNeed,
  folder: Where,
): Promise<Program | MissingFault> {
  // npx starts outside the project, where a version manager may choose another Node.js.
  const where = program.downloads ? { ...folder, cwd: path.parse(folder.cwd).root } : folder;
  const script = program.downloads
    ? path.join('..', npm.name, entry)
    : await nodeScript(program.command, npm.name, entry);
  if (!script) return program;
  const usual = await findProgram('node', where);
  if (usual && (await majorOf(usual, where)) >= major) return program;
  const node = await findNode(major, where);
  if (!node) {
    return {
      kind: 'missing',
      message: `${label} needs Node.js ${major} or later for its ACP adapter. Install one on your PATH. ${whereCadreLooked(where)}`,
      url: NODE_DOWNLOAD,
    };
  }
  const run = ['--import', RUN_SCRIPT, '--eval', '0', '--', script];
  return program.downloads
    ? {
        ...program,
        args: ['--yes', `--package=${npm.name}@${npm.version}`, '--', RUN, node.command, ...run],
        env: node.env,
      }
    : { ...program, command: node.command, args: run, env: node.env };
}

/** The script behind an installed program, unless that is a wrapper which chooses its own Node.js. */
async function nodeScript(command: string, packageName: string, entry: string): Promise<string | undefined> {
  if (/\.cmd$/i.test(command)) {
    const script = path.join(path.dirname(command), 'node_modules', packageName, entry);
    return fs.access(script).then(
      () => script,
      () => undefined,
    );
  }
  const script = await fs.realpath(command);
  return script.endsWith(path.join(packageName, entry)) ? script : undefined;
}

async function findNode(major: number, where: Where): Promise<{ command: string; env: Environment } | undefined> {
  for (const folder of pathFolders(where)) {
    const command = await findProgram(path.join(folder, 'node'), where);
    if (command && (await majorOf(command, where)) >= major) return { command, env: {} };
  }
  if (parseInt(process.versions.node) < major) return undefined;
  return { command: process.execPath, env: process.versions.electron ? { ELECTRON_RUN_AS_NODE: '1' } : {} };
}

/** 0 for one that does not run, such as a version manager's shim with no version chosen. */
export async function majorOf(node: string, { cwd, env, spawn }: Where): Promise<number> {
  try {
    // An agent may have put this program on its PATH, so it runs where the agent does.
    const { stdout } = await (spawn
      ? outputOf({ spawn }, { command: node, args: ['--version'], cwd, env }, TIMEOUT_MS)
      : promisify(execFile)(node, ['--version'], { cwd, env, timeout: TIMEOUT_MS, windowsHide: true }));
    return Number(/^v(\d+)/m.exec(stdout)?.[1] ?? 0);
  } catch {
    return 0;
  }
}
