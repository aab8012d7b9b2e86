import type { Command } from 'commander';
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { scripts } from '../../../package.json';
import { select } from '../../../scripts/test/selection.mjs';
import { createProgram } from '../../../src/cli/commands';
import { SLACK_VARIABLES } from '../../../src/config/slack';
import { catalogue } from '../../../src/controller/catalogue';
import { authoritiesIn, proxiesIn } from '../../../src/system/network';
import { ROOT } from './pages';

class Parsed extends Error {}

export function allCommands(command: Command): Command[] {
  return [command, ...command.commands.flatMap(allCommands)];
}

/** Has the real command line parse these arguments, and stops it just before it would act. */
export async function parseCadre(args: string[]): Promise<void> {
  const program = createProgram().hook('preAction', (_program, command) => {
    if (command.name() === 'call') {
      const [name, json] = command.processedArgs;
      (catalogue.find((operation) => operation.name === name) ?? assert.fail(name)).input.parse(JSON.parse(json));
    }
    throw new Parsed();
  });
  for (const command of allCommands(program)) command.configureOutput({ writeErr: () => undefined });
  await program.parseAsync(args, { from: 'user' }).catch((error) => assert.ok(error instanceof Parsed, error.message));
}

/** How the arguments of each program that the docs call are checked. */
const PROGRAMS: Record<string, (args: string[]) => unknown> = {
  cadre: parseCadre,
  npm([verb, ...rest]) {
    if (verb === 'install' || verb === 'link' || verb === 'pack') return;
    assert.ok(Object.hasOwn(scripts, verb === 'run' ? rest[0] : verb), 'package.json has no such script.');
    if (verb === 'test') select(rest.slice(1));
  },
  node: (args) =>
    assert.ok(
      fs.existsSync(
        path.join(
          ROOT,
          args.find((arg) => !arg.startsWith('-')),
        ),
      ),
    ),
  export([assignment]) {
    const [name, value] = assignment.split('=');
    const network = (env) => JSON.stringify([proxiesIn(env), authoritiesIn(env)]);
    assert.ok(Object.values(SLACK_VARIABLES).includes(name) || network({ [name]: value }) !== network({}));
  },
  // test/agents/acpx.test.ts runs it.
  acpx: (args) => parseCadre(args[args.indexOf('--agent') + 1].split(' ').slice(1)),
  git: (args) => assert.deepEqual(args.slice(0, 2), ['init', '--bare']),
  ssh: (args) => assert.match(args[args.indexOf('-L') + 1], /^(\d+):127\.0\.0\.1:\1$/),
  temporal: (args) => assert.deepEqual(args.slice(0, 3), ['server', 'start-dev', '--db-filename']),
  micromamba: (args) => assert.equal(args[args.indexOf('-c') + 1], 'conda-forge'),
};

/** Bash reads the script, with no program on its PATH and a function that prints its words in place of each. */
export function callsIn(script: string): string[][] {
  const standIns = Object.keys(PROGRAMS).map((name) => `${name}() { printf '%s\\0' ${name} "$@"; echo; }`);
  const whole = ['set -ef', 'PATH=/nowhere', ...standIns, script].join('\n');
  const calls = execFileSync('/bin/bash', ['--norc', '-c', whole], { encoding: 'utf8', stdio: 'pipe' }).split('\0\n');
  assert.ok(calls.length > 1, 'It calls nothing.');
  return calls.slice(0, -1).map((call) => call.split('\0'));
}

export async function checkShell(script: string): Promise<void> {
  for (const [name, ...args] of callsIn(script)) await PROGRAMS[name](args);
}
