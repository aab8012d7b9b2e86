import path from 'node:path';
import { isRecord } from '../../system/json';
import { decodeForDisplay } from '../../system/text';
import type { Git } from '../git';
import { jsonIn } from './test-parts';

/** The word after one of these is run, and so is the first of a command. Any other may be code under test. */
const RUNS_NEXT =
  /^(?:\.|source|(?:ba|z|da)?sh|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|pwsh|run|exec|env|time|npx|then|do|if|else|!)$/;
/** A command whose output is compared is the program under test. */
const UNDER_TEST = /(?<=^|[;&|\n])[^;&|\n]*\|(?=\s*(?:diff|cmp|grep)\b)|[$<]\([^()\n]*\)(?![/\w])/g;
const NAMES_SETTINGS = /^--(?:config|require|import|project|rcfile)$/;
const PACKAGE_MANAGER = /^(?:npm|pnpm|yarn|bun|turbo|nx|lerna|npm-run-all|run-[sp]|concurrently)$/;
const TASK_FILES: Record<string, string[]> = {
  make: ['Makefile', 'makefile', 'GNUmakefile'],
  just: ['justfile', 'Justfile'],
};

/** The files of a commit that `verify` runs: those that it names, and those that its shell and package scripts name in turn. */
export async function scriptsBehind(git: Git, commit: string, verify: string[]): Promise<Set<string>> {
  const objects = new Map((await git.filesOf(commit)).map(({ path: file, object }) => [file, object]));
  const byName = new Map<string, string[]>();
  for (const file of objects.keys()) {
    const name = path.posix.basename(file);
    if (!byName.get(name)?.push(file)) byName.set(name, [file]);
  }
  // A command may have changed its folder, so the end of a path counts.
  const named = (word: string): string[] => {
    const end = `/${word.replace(/^.*(?:\$\{?\w+\}?|\.\.?)\/|^\//, '')}`;
    return (byName.get(path.posix.basename(word)) ?? []).filter((file) => `/${file}`.endsWith(end));
  };
  const read = async (file: string): Promise<string> => decodeForDisplay(await git.read(objects.get(file) ?? ''));
  let packageScripts: Promise<[string, unknown][]> | undefined;
  async function readPackageScripts(): Promise<[string, unknown][]> {
    const all: [string, unknown][][] = [];
    for (const file of named('package.json')) {
      const { scripts } = jsonIn(await read(file));
      if (isRecord(scripts)) all.push(Object.entries(scripts));
    }
    return all.flat();
  }

  const found = new Set<string>();
  const texts = new Set(verify);
  for (const words of commandsIn(texts)) {
    if (words.some((word) => PACKAGE_MANAGER.test(word))) {
      for (const [name, line] of await (packageScripts ??= readPackageScripts()))
        if (typeof line === 'string' && words.some((word) => namesScript(word, name))) texts.add(line);
    }
    for (const word of wordsRun(words)) {
      for (const file of (Object.hasOwn(TASK_FILES, word) ? (TASK_FILES[word] ?? []) : [word]).flatMap(named)) {
        if (found.has(file)) continue;
        found.add(file);
        const text = await read(file);
        if (/\.(?:ba)?sh$|[mM]akefile$|[jJ]ustfile$/.test(file) || /^#!.*\b(?:ba)?sh\b/.test(text)) texts.add(text);
      }
    }
  }
  return found;
}

/** The words of each command, also of the texts that are added meanwhile. Scripts and makefiles are too varied to parse. */
function* commandsIn(texts: Set<string>): Generator<string[]> {
  for (const text of texts)
    for (const command of text.replace(UNDER_TEST, '').split(/[;&|\n()`]/))
      yield command
        .replace(/^\s*@|["']/g, '')
        .replace(/(--\w+)=/g, '$1 ')
        .split(/\s+/)
        .filter(Boolean);
}

function wordsRun(words: string[]): string[] {
  let isDue = true;
  return words.filter((word, at) => {
    if (word.startsWith('-') || /^\w+=/.test(word)) return false;
    // The first word is a file only if it is spelled as a path.
    const isRun =
      (isDue && (at > 0 || word.includes('/') || Object.hasOwn(TASK_FILES, word))) ||
      NAMES_SETTINGS.test(words[at - 1] ?? '');
    isDue = isDue && (RUNS_NEXT.test(word) || NAMES_SETTINGS.test(words[at - 1] ?? ''));
    return isRun;
  });
}

function namesScript(word: string, script: string): boolean {
  const wanted = word === 't' ? 'test' : word.replace(/^npm:/, '');
  return wanted.endsWith('*')
    ? script.startsWith(wanted.replace(/\*+$/, ''))
    : ['', 'pre', 'post'].some((hook) => hook + wanted === script);
}
