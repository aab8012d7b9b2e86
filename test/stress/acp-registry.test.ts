import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { load } from 'js-yaml';
import { quoteCommand } from '../../src/system/shell-line';
import { cadre as command, endCommands } from '../support/cli';
import { closeHosts, host } from '../support/host';
import { closeAll, serveHttp } from '../support/plugin-rig';
import { scratchDir } from '../support/scratch';
import { createWorkspace } from '../support/workspace';

const PLATFORM = `linux-${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}`;

/** A registry on loopback whose downloads all start the scripted agent. */
async function setUp() {
  const workspace = createWorkspace();
  const files = scratchDir();
  fs.mkdirSync(path.join(files, 'bin'));
  const { command, args } = workspace.backend;
  fs.writeFileSync(
    path.join(files, 'bin/acme'),
    `#!/bin/sh\n[ "$1 $MODE" = "acp on" ] && exec ${quoteCommand([command, ...args])}\n`,
  );
  execFileSync('tar', ['-czf', 'acme.tar.gz', 'bin'], { cwd: files });
  const agents: object[] = [];
  const server = await serveHttp((request, response) => {
    if (request.url === '/registry.json') return void response.end(JSON.stringify({ version: '1.0.0', agents }));
    const file = path.join(files, request.url);
    response.writeHead(fs.existsSync(file) ? 200 : 404).end(fs.existsSync(file) ? fs.readFileSync(file) : '');
  });
  process.env.CADRE_ACP_REGISTRY = workspace.env.CADRE_ACP_REGISTRY = `${server.url}/registry.json`;
  const list = (id: string, distribution: object, version = '1.0.0') =>
    agents.unshift({ id, name: `The ${id} agent`, version, description: 'It writes code.', distribution });
  const binary = (file: string, more = {}) => ({
    binary: {
      [PLATFORM]: { archive: `${server.url}/${file}`, cmd: './bin/acme', args: ['acp'], env: { MODE: 'on' }, ...more },
    },
  });
  return { workspace, files, list, binary, config: path.join(workspace.home, 'config.yaml') };
}

describe('the ACP registry', () => {
  afterEach(async () => {
    delete process.env.CADRE_ACP_REGISTRY;
    await Promise.all([endCommands(), closeHosts(), closeAll()]);
  });

  it('gives agents that then do a task, from an archive or a bare program, and keeps the rest of the settings', async () => {
    const { workspace, files, list, binary, config } = await setUp();
    const sha256 = createHash('sha256')
      .update(fs.readFileSync(path.join(files, 'acme.tar.gz')))
      .digest('hex');
    list('packed', binary('acme.tar.gz', { sha256 }));
    list('bare', binary('bin/acme'));
    fs.appendFileSync(config, '# Mine.\n');
    const before = fs.readFileSync(config, 'utf8');
    const cadre = await host(workspace);
    for (const id of ['packed', 'bare']) {
      await cadre.call('add_registry_agent', { id });
      await cadre.call('spawn_agent', { name: id, task: `job ${id}`, backend: id });
      await cadre.settle();
      assert.match(workspace.prompts(id)[0], /job/);
    }
    assert.equal(fs.readFileSync(config, 'utf8').replace(/ {2}(?:packed|bare): .*\n/g, ''), before);
  });

  it('updates an agent only when told to, and keeps what the user has set for it', async () => {
    const { workspace, list, binary, config } = await setUp();
    workspace.configure({ backends: { acme: { kind: 'acp', command: 'old', args: ['x'], permission: 'ask' } } });
    list('acme', binary('acme.tar.gz'), '2.0.0');
    const cadre = await host(workspace);
    await assert.rejects(cadre.call('add_registry_agent', { id: 'acme' }), /already.*--replace/);
    await cadre.call('add_registry_agent', { id: 'acme', replace: true });
    const { command, permission } = load(fs.readFileSync(config, 'utf8')).backends.acme;
    assert.deepEqual([path.relative(workspace.home, command), permission], ['agents/acme/2.0.0/bin/acme', 'ask']);
  });

  it('leaves nothing behind of one that cannot be added, and says why', async () => {
    const { workspace, files, list, binary, config } = await setUp();
    fs.writeFileSync(path.join(files, 'broken.tar.gz'), 'no archive');
    const faults: [string, object, RegExp][] = [
      ['tampered', binary('acme.tar.gz', { sha256: '0'.repeat(64) }), /does not have the checksum/],
      ['gone', binary('gone.zip'), /answered 404/],
      ['broken', binary('broken.tar.gz'), /could not be unpacked/],
      ['empty', binary('acme.tar.gz', { cmd: './other' }), /has no ".\/other" in it/],
      ['outside', binary('acme.tar.gz', { cmd: '../../x' }), /outside its download/],
      ['insecure', binary('', { archive: 'ftp://127.0.0.1/a.zip' }), /only over https/],
      [
        'elsewhere',
        { binary: { 'windows-x86_64': { archive: 'https://example.invalid/a.zip', cmd: 'a.exe' } } },
        /no download for linux/,
      ],
      ['gemini', { npx: { package: '@google/gemini-cli@1.0.0' } }, /already, as the backend "gemini"/],
      ['option', { npx: { package: '--call=x' } }, /has no agent "option"/],
    ];
    for (const [id, distribution] of faults) list(id, distribution);
    const before = fs.readFileSync(config, 'utf8');
    const cadre = await host(workspace);
    for (const [id, , cause] of faults) await assert.rejects(cadre.call('add_registry_agent', { id }), cause);
    assert.equal(fs.readFileSync(config, 'utf8'), before);
    assert.deepEqual(
      fs.readdirSync(path.join(workspace.home, 'agents'), { recursive: true }).filter((name) => name.includes('/')),
      [],
    );
  });

  it('is searched and added from on the command line, also with no settings file yet', async () => {
    const { workspace, list, config } = await setUp();
    fs.rmSync(config);
    list('acme', { npx: { package: '@acme/cli@1.0.0', args: ['--acp'] } });
    list('other', { uvx: { package: 'other' } });
    const { stdout } = await command(workspace, 'backends', 'search', 'ACME');
    assert.deepEqual([/^acme +1\.0\.0 +It writes code\.$/m.test(stdout), stdout.includes('other')], [true, false]);
    assert.match((await command(workspace, 'backends', 'add', 'acme')).stdout, /Added The acme agent 1\.0\.0/);
    const args = ['--yes', `--prefix=${path.join(workspace.home, 'agents/acme/1.0.0')}`, '@acme/cli@1.0.0', '--acp'];
    assert.deepEqual(load(fs.readFileSync(config, 'utf8')), {
      backends: { acme: { kind: 'acp', command: 'npx', args } },
    });
  });
});
