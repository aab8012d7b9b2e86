import fs from 'node:fs';
import path from 'node:path';
import { entriesUnder, isDependencyFolder } from '../dependency-folders';
import type { Repository } from '../repository';

/** What agents read as instructions, in any folder. Settings, hooks, commands and skills can grant permissions, so none is here. */
const FILES = [
  ...['AGENTS.md', 'AGENTS.override.md', 'CLAUDE.md', 'CLAUDE.local.md', 'GEMINI.md', '.cursorrules'],
  ...['.claude/CLAUDE.md', '.github/copilot-instructions.md'],
];
const RULE_FOLDERS = ['.claude/rules', '.cursor/rules', '.github/instructions'];
const RULE = /\.mdc?$/;

/** The user's ignored instruction files, from the repository's root. */
export async function ignoredInstructions({ git, root }: Repository): Promise<string[]> {
  // With `--directory`, git names an ignored folder such as node_modules and does not look into it.
  const ignored = await git.listOnce('ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory');
  const found = await Promise.all(ignored.map((entry) => candidatesAt(root, entry.replace(/\/$/, ''))));
  return [...new Set(found.flat())].filter(
    (file) => isInstruction(file) && isFile(path.join(root, file)) && !isInDependencies(root, file),
  );
}

function isInstruction(file: string): boolean {
  const whole = `/${file}`;
  return (
    FILES.some((name) => whole.endsWith(`/${name}`)) ||
    (RULE.test(file) && RULE_FOLDERS.some((name) => whole.includes(`/${name}/`)))
  );
}

/** Only the known places of an ignored folder are looked at, since `.claude` may hold whole checkouts. */
async function candidatesAt(root: string, entry: string): Promise<string[]> {
  const under = (places: string[]): string[] =>
    places
      .filter((place) => place.startsWith(`${path.posix.basename(entry)}/`))
      .map((place) => path.posix.join(path.posix.dirname(entry), place));
  const isAmongRules = RULE_FOLDERS.some((name) => `/${entry}/`.includes(`/${name}/`));
  const rules = (isAmongRules ? [entry] : under(RULE_FOLDERS)).map(async (folder) =>
    (await entriesUnder(path.join(root, folder), isDependencyFolder)).map((each) => `${folder}/${each.path}`),
  );
  return [entry, ...under(FILES), ...(await Promise.all(rules)).flat()];
}

/** A link may dangle, or lead in a circle. */
function isFile(file: string): boolean {
  return fs.existsSync(file) && fs.statSync(file).isFile();
}

function isInDependencies(root: string, file: string): boolean {
  const folder = path.posix.dirname(file);
  return folder !== '.' && (isDependencyFolder(path.join(root, folder)) || isInDependencies(root, folder));
}
