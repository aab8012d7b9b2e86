import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { contributes } from '../../../package.json';
import { createProgram } from '../../../src/cli/commands';
import { PAGES, readPage, ROOT } from './pages';
import { allCommands } from './shell-lines';

/** The matches of `pattern` in the pages' prose that `isGood` refuses. */
function faults(pattern: RegExp, isGood: (found: string, file: string) => unknown): string[] {
  const all = PAGES.flatMap(({ file, prose }) =>
    [...prose.matchAll(pattern)].map(([, found]) => ({ file, found: found.replace(/\s+/g, ' ') })),
  );
  assert.ok(all.length > 0);
  return all.filter(({ found, file }) => !isGood(found, file)).map(({ found, file }) => `${file}: ${found}`);
}

/** As GitHub makes them. */
function anchorsOf(file: string): string[] {
  return [...readPage(file).prose.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

const page = (name: string) => PAGES.find(({ file }) => file === name).prose;

describe('the docs', () => {
  it('leave no fence open', () => {
    assert.deepEqual(
      PAGES.filter(({ prose }) => /^ *(```|~~~)/m.test(prose)).map(({ file }) => file),
      [],
    );
  });

  it('link only to files and headings that exist', () => {
    const leadsSomewhere = (link: string, file: string) => {
      const [target, anchor] = link.split('#');
      const other = target ? path.join(path.dirname(file), target) : file;
      return fs.existsSync(path.join(ROOT, other)) && (!anchor || anchorsOf(other).includes(anchor));
    };
    assert.deepEqual(faults(/\]\((?!https?:)([^)\s]+)\)/g, leadsSomewhere), []);
  });

  it('are each listed in the README or in the index of the reference', () => {
    const isListed = (file: string) =>
      page('README.md').includes(`](${file})`) ||
      (file.startsWith('docs/reference/') && page('docs/reference/README.md').includes(`](${path.basename(file)})`));
    const unlisted = PAGES.filter(({ file }) => file.startsWith('docs/') && !isListed(file));
    assert.deepEqual(
      unlisted.map(({ file }) => file),
      [],
    );
  });

  it('name only editor commands that exist', () => {
    const titles = contributes.commands.map(({ title }) => title.replace('…', ''));
    assert.deepEqual(
      faults(/\*\*Cadre:\s([^*]+)\*\*/g, (title) => titles.includes(title.replace('…', ''))),
      [],
    );
  });

  it('name only subcommands and flags that exist', () => {
    const program = createProgram();
    const exists = (line: string) => {
      const words = line.split(' ');
      let command = program;
      while (command?.commands.length > 0 && /^[a-z]/.test(words[0] ?? '')) {
        const name = words.shift();
        command = command.commands.find((each) => each.name() === name);
      }
      const flags = ['--help', ...[...program.options, ...(command?.options ?? [])].map(({ long }) => long)];
      return command && words.every((word) => !word.startsWith('--') || flags.includes(word));
    };
    assert.deepEqual(faults(/`cadre ([^`]+)`/g, exists), []);
  });

  it('have every subcommand and flag on the page of the command line', () => {
    const names = allCommands(createProgram()).flatMap((command) => [
      command.name(),
      ...command.options.filter(({ hidden }) => !hidden).map(({ flags }) => flags),
    ]);
    assert.deepEqual(
      names.filter((name) => !page('docs/reference/cli.md').includes(name)),
      [],
    );
  });
});
