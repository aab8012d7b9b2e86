import fs from 'node:fs';
import path from 'node:path';

export const ROOT = path.join(__dirname, '..', '..', '..');

export interface Example {
  /** `docs/guides/run-a-team.md:6`. */
  place: string;
  language: string;
  code: string;
}

const FENCED = /^( *)(`{3,}|~{3,})(\S*).*\n([^]*?)^\1\2 *$/gm;

export function readPage(file: string) {
  const text = fs.readFileSync(path.join(ROOT, file), 'utf8');
  const examples = [...text.matchAll(FENCED)].map(({ 1: indent, 3: language, 4: code, index }): Example => ({
    place: `${file}:${text.slice(0, index).split('\n').length}`,
    language,
    code: code.replace(new RegExp(`^${indent}`, 'gm'), ''),
  }));
  return { file, examples, prose: text.replace(FENCED, '') };
}

const docs = fs
  .readdirSync(path.join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'));

export const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'examples/project/README.md',
  ...docs.map((name) => `docs/${name}`),
].map(readPage);
