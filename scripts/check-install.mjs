// Installs the last commit as a user would, from a tarball and from a git URL, and uses it. It needs the npm registry.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { installDependencies } from './setup/dependencies.mjs';
import { main, npm, readArguments, ROOT, run, SetupError } from './setup/programs.mjs';
import { checkTypes, stepsOfUse } from './test/installed.mjs';

const USAGE = 'npm run test:install -- [tarball] [git]';
const SOURCES = {
  tarball(scratch) {
    const clone = path.join(scratch, 'clone');
    run('git', ['clone', '-q', ROOT, clone]);
    npm(['ci', '--silent', '--ignore-scripts'], { cwd: clone });
    npm(['pack', '--silent'], { cwd: clone });
    const tarball = fs.readdirSync(clone).find((name) => name.endsWith('.tgz'));
    fs.renameSync(path.join(clone, tarball), path.join(scratch, tarball));
    fs.rmSync(clone, { recursive: true });
    return path.join(scratch, tarball);
  },
  git: () => `git+${pathToFileURL(path.resolve(ROOT))}`,
};

await main(async () => {
  const { positionals } = readArguments({ allowPositionals: true }, USAGE);
  if (!positionals.every((name) => Object.hasOwn(SOURCES, name))) throw new SetupError(`Usage: ${USAGE}`);
  await installDependencies();
  for (const name of positionals.length > 0 ? positionals : Object.keys(SOURCES)) {
    const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'cadre-install-'));
    try {
      await installAndUse(name, scratch);
    } finally {
      fs.rmSync(scratch, { recursive: true, force: true });
    }
  }
});

async function installAndUse(name, scratch) {
  const project = path.join(scratch, 'project');
  fs.mkdirSync(project);
  fs.writeFileSync(path.join(project, 'package.json'), '{ "private": true }');
  npm(['install', '--no-audit', '--no-fund', SOURCES[name](scratch)], { cwd: project });
  for (const [title, step] of Object.entries(stepsOfUse(project, { PATH: process.env.PATH, HOME: scratch }))) {
    await step();
    console.log(`From ${name}, it ${title}.`);
  }
  checkTypes(project);
  console.log(`From ${name}, it has types for both kinds of module.`);
}
