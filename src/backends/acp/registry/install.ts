import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Environment, Processes } from '../../../system/child';
import { oneLine } from '../../../system/excerpt';
import { findProgram } from '../../../system/find-program';
import { systemProgram } from '../../../system/guard/windows-processes';
import { outputOf } from '../../../system/output-of';
import { isInside, realPath } from '../../../system/paths';
import type { CustomDefinition } from '../presets/custom';
import { download, type Binary, type Source } from './index';

const UNPACK_MS = 10 * 60_000;

interface Means {
  processes: Processes;
  env: Environment;
  signal: AbortSignal;
}

/** Gives what starts the agent. A program is downloaded into `folder` now, and a package at its first start. */
export async function install(source: Source, folder: string, means: Means): Promise<CustomDefinition> {
  const { args, env } = source;
  if (source.kind === 'binary') return { command: await installBinary(source, folder, means), args, env };
  await fs.mkdir(folder, { recursive: true });
  if (!(await findProgram(source.kind, { cwd: folder, env: means.env }))) {
    const needs = source.kind === 'npx' ? 'Node.js, from https://nodejs.org' : 'uv, from https://docs.astral.sh/uv';
    throw new Error(`It is started with "${source.kind}", which was not found. Install ${needs}, and try again.`);
  }
  // With a prefix of its own, npx takes neither settings nor packages from the repository that it starts in.
  const options = source.kind === 'npx' ? ['--yes', `--prefix=${folder}`] : [];
  return { command: source.kind, args: [...options, source.package, ...args], env };
}

/** `folder` is either as it was or whole, whatever goes wrong. */
async function installBinary({ archive, cmd, sha256 }: Binary, folder: string, means: Means): Promise<string> {
  await fs.mkdir(path.dirname(folder), { recursive: true });
  const scratch = await fs.mkdtemp(`${folder}.download-`);
  try {
    const [file, unpacked] = [path.join(scratch, 'archive'), path.join(scratch, 'unpacked')];
    const program = path.resolve(unpacked, cmd);
    if (!isInside(unpacked, program)) throw new Error(`Its command "${cmd}" lies outside its download.`);
    const digest = await save(await download(archive, means.signal), file);
    if (sha256 !== undefined && sha256.toLowerCase() !== digest)
      throw new Error(`${archive} does not have the checksum that the registry gives for it.`);

    await fs.mkdir(path.dirname(program), { recursive: true });
    const kind = /\.(zip|tar\.gz|tgz|tar\.bz2|tbz2|tar\.xz)$/i.exec(new URL(archive).pathname)?.[1]?.toLowerCase();
    await (kind === undefined ? fs.rename(file, program) : unpack(file, kind === 'zip', unpacked, means));
    const isFile = await fs.stat(program).then(
      (stats) => stats.isFile(),
      () => false,
    );
    if (!isFile || !isInside(realPath(unpacked), realPath(program)))
      throw new Error(`${archive} has no "${cmd}" in it.`);
    await fs.chmod(program, 0o755);
    await fs.rm(folder, { recursive: true, force: true });
    await fs.rename(unpacked, folder);
    return path.resolve(folder, cmd);
  } finally {
    await fs.rm(scratch, { recursive: true, force: true });
  }
}

/** Gives its SHA-256. */
async function save({ body }: Response, file: string): Promise<string> {
  const hash = createHash('sha256');
  async function* hashed(): AsyncGenerator<Uint8Array> {
    for await (const chunk of body ?? []) {
      hash.update(chunk);
      yield chunk;
    }
  }
  await fs.writeFile(file, hashed());
  return hash.digest('hex');
}

/** The tar of macOS and of Windows also reads zip files. The one that Git puts on a Windows PATH does not. */
async function unpack(file: string, isZip: boolean, cwd: string, { processes, env }: Means): Promise<void> {
  const tar = process.platform === 'win32' ? systemProgram('tar.exe') : 'tar';
  const [name, ...args] = isZip && process.platform === 'linux' ? ['unzip', '-q', file] : [tar, '-xf', file];
  const command = await findProgram(name, { cwd, env });
  if (!command) throw new Error(`Unpacking it needs "${name}", which was not found. Install that, and try again.`);
  const { code, stderr } = await outputOf(processes, { command, args, cwd, env }, UNPACK_MS);
  if (code !== 0) throw new Error(`Its download could not be unpacked: ${oneLine(stderr, 300)}`);
}
