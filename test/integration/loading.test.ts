import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { cadre, endCommands, serve } from '../support/cli';
import { createRepository, teamOf } from '../support/repository';
import { createWorkspace, type Workspace } from '../support/workspace';

const DIST = path.resolve(__dirname, '../../dist');
const LIST_AT_EXIT = `process.on('exit', () => require('fs').writeFileSync(process.env.LIST, Object.keys(require.cache).join('\\n')));`;

/** The packages that are copied into `dist/` as they are have no source map. */
function sourcesOf(file: string): string[] {
  const name = path.relative(DIST, file);
  return name.startsWith('node_modules') ? [name] : JSON.parse(fs.readFileSync(`${file}.map`, 'utf8')).sources;
}

/** A place where the program `main` notes what it has loaded. `sources` reads that once the program has ended. */
function watched({ folder, env, stage }: Workspace, main = 'cli.js') {
  const [preload, list] = ['preload.cjs', 'loaded'].map((name) => path.join(stage, name));
  fs.writeFileSync(preload, `if (process.argv[1].endsWith('${main}')) ${LIST_AT_EXIT}`);
  const sources = () =>
    fs
      .readFileSync(list, 'utf8')
      .split('\n')
      .filter((file) => file.startsWith(DIST))
      .flatMap(sourcesOf)
      .join('\n');
  return { folder, env: { ...env, NODE_OPTIONS: `--require ${preload}`, LIST: list }, sources };
}

describe('what the built command and library load', () => {
  afterEach(endCommands);

  it('holds a folder without the operations, the shell parser, or the code that reads a project', async () => {
    const place = watched(createWorkspace());
    await serve(place);
    await endCommands();
    assert.match(place.sources(), /controller\/controller\.ts/);
    assert.doesNotMatch(place.sources(), /controller\/catalogue|unbash|croner|vscode-jsonrpc|smol-toml/);
  });

  it('runs, verifies and checks the set-up without any of Temporal, unless runners are set up', async () => {
    const place = watched(
      createRepository({ 'team.json': JSON.stringify(teamOf({ t: 'touch new' }, { verify: 'true' })) }),
    );
    for (const command of [
      ['run', 'team.json'],
      ['doctor', '--quick'],
    ]) {
      assert.equal((await cadre(place, ...command)).code, 0);
      assert.match(place.sources(), /remote\/pool\.ts/);
      assert.doesNotMatch(place.sources(), /temporal|grpc|remote\/broker|src\/runner\//);
    }
  });

  it("runs a program's own backend without the operations, which it never reads", () => {
    const workspace = createWorkspace();
    const { folder, env, sources } = watched(workspace, 'own.cjs');
    workspace.write(
      'own.cjs',
      `const { Cadre } = require(${JSON.stringify(path.join(DIST, 'index.js'))});
      new Cadre().runAgent({ backend: { run: () => 'Done.' } }, 'Go.').then(({ output }) => console.log(output));`,
    );
    assert.equal(execFileSync(process.execPath, ['own.cjs'], { cwd: folder, env, encoding: 'utf8' }), 'Done.\n');
    assert.match(sources(), /controller\/controller\.ts/);
    assert.doesNotMatch(sources(), /controller\/catalogue/);
  });

  it('attaches to a controller without the code of one', async () => {
    const workspace = createWorkspace();
    await serve(workspace);
    const place = watched(workspace);
    assert.equal((await cadre(place, 'call', 'list_agents', '{}')).code, 0);
    assert.match(place.sources(), /vscode-jsonrpc/);
    assert.doesNotMatch(place.sources(), /controller\/(controller|catalogue|agent-tools)\.ts/);
  });
});
