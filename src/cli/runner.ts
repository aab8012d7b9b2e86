import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';
import type { Host } from '../controller/host';
import { LiveSettings } from '../config/live-settings';
import { whyNoRemote } from '../config/remote';
import { Refusal } from '../operations/refusal';
import type { RunnerOptions } from '../runner/runner';
import { oneLine } from '../system/excerpt';
import { finish, wholeNumber } from './command';
import { tell } from './output';
import {
  interruptionSignal,
  reportInterrupted,
  wasInterrupted,
  EXIT,
  folderOf,
  hostFor,
  interruption,
  refuseAgents,
  withController,
  type Flags,
} from './session';

export function addRunnerCommand(program: Command): void {
  program
    .command('runner')
    .description("take agents' turns and verifications from Temporal, until stopped")
    .option('--slots <count>', 'how many it carries out at once (default: one for every two cores)', slotCount)
    .option('--name <name>', "what it is called in the tree and the dashboard (default: this machine's name and an id)")
    .option('--copy-from <folder>', 'a folder with the files that landing.copy names, such as .env')
    .action((options: Partial<RunnerOptions>) => finish(program, (flags) => runner(options, flags)));
}

function slotCount(text: string): number {
  const count = wholeNumber(text);
  if (count === 0) throw new InvalidArgumentError('It must be at least 1.');
  return count;
}

async function runner(given: Partial<RunnerOptions>, flags: Flags): Promise<number> {
  refuseAgents('runner');
  const options = {
    slots: given.slots ?? Math.ceil(os.availableParallelism() / 2),
    name: oneLine(given.name ?? '', 40) || undefined,
    copyFrom: given.copyFrom && path.resolve(given.copyFrom),
  };
  if (options.copyFrom && !fs.statSync(options.copyFrom, { throwIfNoEntry: false })?.isDirectory())
    throw new Refusal(`--copy-from: ${options.copyFrom} is not a folder.`);
  const log = (message: string): void => tell(`${new Date().toISOString()} ${message}`);
  const host = { ...hostFor(flags, { command: 'runner' }), log };
  const settings = await settingsOf(host, flags);
  const [{ Machine }, { Runner }] = await Promise.all([import('../runner/machine'), import('../runner/runner')]);
  const interrupted = interruption();
  const machine = await Machine.open(host, settings);
  try {
    const opened = await Runner.open(machine, options, interruptionSignal()).catch((error: unknown) => {
      if (!wasInterrupted()) throw error;
    });
    if (!opened) return reportInterrupted(flags);
    const { name, slots, backends } = opened.about;
    const { address, taskQueue } = settings.current.remote;
    tell(`The runner ${name} takes work from "${taskQueue}" at ${address}, ${slots} at a time. Press Ctrl-C to stop.`);
    tell(
      `It runs verifications and commands${backends.length > 0 ? `, and these backends: ${backends.join(', ')}` : ', and has no coding agent'}.`,
    );
    void interrupted.then(() => {
      if (opened.jobCount > 0)
        log('It takes no more work, and stops when it has finished what it has. Press Ctrl-C again to stop now.');
      opened.finish();
    });
    await opened.run();
    log('Stopped.');
    return EXIT.success;
  } finally {
    await machine.close();
  }
}

/** The user's settings, and those of the folder that it is started in if that is trusted. */
async function settingsOf(host: Host, flags: Flags): Promise<LiveSettings> {
  const sources = { home: host.home, folder: folderOf(flags), overrides: () => [] };
  const hasOwnFile =
    sources.folder !== path.dirname(host.home) && fs.existsSync(path.join(sources.folder, '.cadre', 'config.yaml'));
  const isTrusted =
    hasOwnFile &&
    (await withController({ ...flags, quiet: true }, undefined, (client) => client.call('get_trust', {}))).trusted;
  const settings = new LiveSettings({ ...sources, trusted: () => isTrusted });
  for (const { severity, message } of settings.problems) {
    if (severity === 'error') throw new Refusal(message);
    tell(`Warning: ${message}`);
  }
  const lack = whyNoRemote(settings.current.remote);
  if (lack !== undefined) throw new Refusal(lack);
  return settings;
}
