import path from 'node:path';
import type { Environment } from '../../system/child';
import { findProgram } from '../../system/find-program';
import { decodeForDisplay } from '../../system/text';
import type { Repository } from '../repository';
import { PROGRAMS, type Project } from './project';
import { PYTHON_TEST, REQUIREMENTS } from './python';
import { commandsOf, WORKFLOW } from './workflows';

/** The files whose text detection reads. */
const MANIFEST =
  /^(?:[^/]+\/){0,3}package\.json$|^(?:[^/]+\/)?(?:(?:yarn|uv|poetry)\.lock|(?:pyproject|Cargo)\.toml|setup\.(?:py|cfg)|tox\.ini|\.yarnrc\.yml)$|^(?:GNUm|[Mm])akefile$/;
/** Enough to tell which runner they are written for. */
const PYTHON_TESTS_READ = 20;
const LARGEST_READ = 5_000_000;
const ENTRY = /^(\d+) blob (\w+) +(\d+)\t(.*)$/s;

/** The workspace folder as it is in `commit`. */
export async function readProject(repository: Repository, commit: string, env: Environment): Promise<Project> {
  const { git, root, prefix } = repository;
  const cwd = path.resolve(root, prefix);
  const [listing, programs] = await Promise.all([
    git.list('ls-tree', '-r', '-z', '--long', `${commit}:${prefix}`),
    Promise.all(PROGRAMS.map(async (name) => ((await findProgram(name, { cwd, env })) ? name : []))),
  ]);
  const entries = listing.flatMap((line) => {
    const [, mode, object = '', size, file] = ENTRY.exec(line) ?? [];
    return file === undefined ? [] : { file, object, size: Number(size), isExecutable: mode === '100755' };
  });
  const wanted = [
    ...entries.filter(({ file }) => describesProject(file)),
    ...entries.filter(({ file }) => PYTHON_TEST.test(file)).slice(0, PYTHON_TESTS_READ),
  ].filter(({ size }) => size <= LARGEST_READ);
  const texts = new Map<string, string>();
  for (const { object } of wanted) texts.set(object, decodeForDisplay(await git.read(object)));
  const files = new Map(
    entries.map(({ file, object, isExecutable }) => [file, { text: texts.get(object) ?? '', isExecutable }]),
  );
  const ci = [...files].flatMap(([file, { text }]) => (WORKFLOW.test(file) ? commandsOf(file, text) : []));
  return { files, programs: new Set(programs.flat()), ci };
}

function describesProject(file: string): boolean {
  const inSubfolder = file.slice(file.indexOf('/') + 1);
  return MANIFEST.test(file) || WORKFLOW.test(file) || REQUIREMENTS.test(file) || REQUIREMENTS.test(inSubfolder);
}
