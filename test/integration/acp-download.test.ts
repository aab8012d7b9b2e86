import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { closeHosts, host } from '../support/host';
import { scratchDir } from '../support/scratch';
import { createWorkspace } from '../support/workspace';

const NPX = `#!/bin/sh
echo 'npm error code ENOTFOUND
npm error syscall getaddrinfo
npm error A complete log of this run can be found in: debug-0.log' >&2
exit 1
`;

describe('an agent that npx cannot download', () => {
  afterEach(closeHosts);

  it("is not installed, with the cause in words in place of npm's output", async () => {
    const workspace = createWorkspace({ agent: { default: 'codex' } });
    const bin = scratchDir();
    fs.writeFileSync(path.join(bin, 'npx'), NPX, { mode: 0o755 });
    workspace.env.PATH = bin;
    const cadre = await host(workspace);
    await cadre.say('Hello.');
    const { hold } = await cadre.becomes('ea', 'error');
    assert.equal(hold.kind, 'missing');
    assert.match(hold.message, /^Codex could not be downloaded, because npm's registry could not be reached/);
    assert.match(hold.install, /^npm install --global /);
    assert.doesNotMatch(hold.message, /npm error/);
  });
});
