import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { bin, dependencies } from '../../package.json';
import { marketplacePage } from '../../scripts/setup/marketplace-page.mjs';
import { checkTypes, stepsOfUse } from '../../scripts/test/installed.mjs';
import { scratchDir } from '../support/scratch';

const ROOT = path.join(__dirname, '..', '..');

/** As `npm install` would leave the tarball, but with the dependencies linked. `npm run test:install` does it for real. */
function unpackInto(project: string): string[] {
  const modules = path.join(project, 'node_modules');
  const env = { ...process.env, CADRE_BUILDS_LATER: '1' };
  const listing = execFileSync('npm', ['pack', '--dry-run', '--json', '--silent'], {
    cwd: ROOT,
    env,
    encoding: 'utf8',
  });
  const files: string[] = JSON.parse(listing)[0].files.map((file) => file.path);
  for (const file of files) fs.cpSync(path.join(ROOT, file), path.join(modules, 'cadre', file));
  const link = (target: string, name: string) => {
    fs.mkdirSync(path.dirname(path.join(modules, name)), { recursive: true });
    fs.symlinkSync(target, path.join(modules, name));
  };
  for (const name of Object.keys(dependencies)) link(path.join(ROOT, 'node_modules', name), name);
  link(path.join(modules, 'cadre', bin.cadre), '.bin/cadre');
  return files;
}

describe('the npm package, outside the checkout', function () {
  this.timeout(120_000);
  const project = scratchDir();
  let files: string[];
  before(() => (files = unpackInto(project)));

  it('holds no source, test, source map or binary', () => {
    assert.deepEqual(
      files.filter((file) => /^(src|test|scripts)\/|\.(map|node|vsix)$/.test(file)),
      [],
    );
  });
  for (const [title, step] of Object.entries(stepsOfUse(project, { PATH: process.env.PATH, HOME: project })))
    it(title, step);

  it('has types for both kinds of module, which need no package that users do not get', () => {
    const types = path.join(project, 'node_modules', 'cadre', 'dist', 'types');
    const tsc = path.join(ROOT, 'node_modules', 'typescript', 'bin', 'tsc');
    execFileSync(process.execPath, [tsc, '-p', path.join(ROOT, 'tsconfig.types.json'), '--outDir', types]);
    checkTypes(project);
  });
});

describe("the extension's page", () => {
  const readme = fs.readFileSync(path.join(ROOT, 'README.md'), 'utf8');
  const targets = (page: string) => [...page.matchAll(/\]\(([^)]*)\)/g)].map(([, target]) => target);

  it('has no link or image that would be broken there, and no command for a checkout', () => {
    const served = targets(marketplacePage(readme, 'https://example.test/cadre'));
    assert.ok(served.some((target) => /^https:\/\/example\.test\/cadre\/docs\/images\/.+\.png$/.test(target)));
    for (const target of [...served, ...targets(marketplacePage(readme))]) assert.match(target, /^(https:|#)/);
    assert.doesNotMatch(marketplacePage(readme), /npm start|!\[/);
  });
});
