import type { Org } from '../../agents/org';
import { readProject } from '../../changes/set-up/committed';
import { detect, type Candidate } from '../../changes/set-up/detect';
import { inputsFor, sourceStepOf } from '../../changes/set-up/inputs';
import type { Line } from '../../changes/set-up/project';
import { candidatesFor } from '../../changes/set-up/proposal';
import { rulesOf } from '../../changes/state';
import type { Failure } from '../../changes/verifier';
import { Refusal } from '../../operations/refusal';
import { writeText } from '../../system/text';
import type { TrustContext } from '../trust';
import { folderFileWith, readFolderFile, type LandingLines } from './folder-file';

export interface Proposal {
  /** Where the lines would be saved. */
  file: string;
  /** To be tried in this order. */
  candidates: Candidate[];
  /** The likeliest `setup` line, for a user who writes `verify` by hand. */
  setup: string;
  notes: string[];
}

export type Trial =
  | { passed: true; setupInputs: string[]; notes: string[] }
  /** With `inSetup`, the tests were not reached. */
  | ({ passed: false; inSetup: boolean } & Failure);

export async function propose({ changes, services }: Org, given: Partial<LandingLines>): Promise<Proposal> {
  const repository = await changes.repository();
  if (typeof repository === 'string') throw new Refusal(`Cadre cannot run tests in a worktree here: ${repository}.`);
  const { settings } = services;
  const inFile = readFolderFile(services).layer.landing ?? {};
  const detected = detect(await readProject(repository, 'HEAD', await services.environment(true)));

  const lineOf = (line: string | undefined, source: string): Line | undefined =>
    line === undefined ? undefined : { line, source };
  const setTo = (key: keyof LandingLines): Line | undefined =>
    lineOf(inFile[key], '.cadre/config.yaml') ?? lineOf(settings.current.landing[key] || undefined, 'your settings');
  const set = { setup: setTo('setup'), verify: setTo('verify')?.line.trim() ? setTo('verify') : undefined };
  const candidates = candidatesFor(detected, set, {
    setup: lineOf(given.setup, 'you'),
    verify: lineOf(given.verify, 'you'),
  });
  const replaced = (['setup', 'verify'] as const).filter(
    (key) => inFile[key] && (given[key] ?? inFile[key]) !== inFile[key],
  );
  return {
    file: settings.folderFile,
    candidates,
    setup: given.setup ?? set.setup?.line ?? detected.setups[0]?.line ?? '',
    notes: [
      ...((given.verify ?? set.verify) ? [] : detected.missing).map(
        (program) => `The project uses ${program}, which is not on your PATH.`,
      ),
      ...replaced.map((key) => `This replaces landing.${key}, which is now: ${inFile[key] ?? ''}`),
    ],
  };
}

/** Runs the lines on the last commit, and if they pass, saves them as the folder's and as approved. */
export async function tryAndSave(lines: LandingLines, context: TrustContext & { org: Org }): Promise<Trial> {
  const { changes, services } = context.org;
  const { settings } = services;
  // Any obstacle to saving the commands is reported first, so that the user does not wait for the tests in vain.
  folderFileWith(services, { ...lines, setupInputs: [] });
  const { repository, verifier } = await changes.shared();
  const commit = await repository.git.text('rev-parse', 'HEAD');
  const { setup: oldSetup, setupInputs: oldInputs } = readFolderFile(services).layer.landing ?? {};
  const project = await readProject(repository, commit, await services.environment());
  const found = oldSetup === lines.setup && oldInputs ? oldInputs : inputsFor(project, lines.setup);
  const tryWith = (setupInputs: string[]): Promise<Trial> =>
    changes.track(async (stopping) => {
      const signal = AbortSignal.any([context.signal, stopping]);
      const rules = { ...rulesOf({ rules: lines }, settings.current.landing), setupInputs };
      const failure = await verifier.failureOf(commit, rules, { signal }).catch((error: unknown) => {
        throw signal.aborted ? new Error('The trial was stopped, and nothing was saved.') : error;
      });
      return failure
        ? { passed: false, inSetup: failure.evidence.startsWith(`\`${rules.setup}\` `), ...failure }
        : { passed: true, setupInputs, notes: [] };
    });
  const first = await tryWith(found);
  // The tests ran on a copy of the install, which may be the only reason why they failed.
  const trial = first.passed || first.inSetup || found.length === 0 ? first : await tryWith([]);
  if (!trial.passed) return trial;

  const approved = { ...lines, setupInputs: trial.setupInputs };
  const edited = folderFileWith(services, approved);
  if (edited !== undefined) await writeText(settings.folderFile, edited);
  await context.setTrust({ approved });
  const hidden = (['setup', 'verify'] as const).filter((key) => settings.current.landing[key] !== lines[key]);
  const notes = hidden.map((key) => `The editor's setting cadre.landing.${key} wins over the file. Remove it there.`);
  const step = sourceStepOf(project, lines.setup);
  if (step !== undefined) notes.push(`Cadre runs \`setup\` again in every worktree, because ${step}.`);
  return { ...trial, notes };
}
