import type { Command } from 'commander';
import type { Candidate } from '../changes/set-up/detect';
import type { Client } from '../controller/client';
import type { LandingLines } from '../controller/setup/folder-file';
import type { Proposal } from '../controller/setup/landing-lines';
import { shownAsOne, tryInOrder, type Tried } from '../controller/setup/trials';
import { escapeControls } from '../system/controls';
import { messageOf } from '../system/errors';
import { finish } from './command';
import { askWhatToTry, proposalText } from './init-dialogue';
import { print, printJson, showStatus, tell } from './output';
import { canPrompt } from './prompt';
import { interruptionSignal, EXIT, interruption, withController, type Flags } from './session';

type Options = Partial<LandingLines> & { yes?: true };

interface Outcome {
  status: 'saved' | 'proposed' | 'declined' | 'not-found' | 'failed' | 'interrupted';
  trials: Tried[];
}

const BY_HAND = 'Give the commands yourself: cadre init --setup "COMMAND" --verify "COMMAND"';
const ENDINGS: Record<Outcome['status'], { code: number; text: string }> = {
  saved: { code: EXIT.success, text: '' },
  proposed: { code: EXIT.success, text: 'Nothing was run or saved. To accept, run the same command with --yes.' },
  declined: { code: EXIT.success, text: 'Nothing was saved. Run "cadre init" whenever you want to set this up.' },
  'not-found': { code: EXIT.failed, text: BY_HAND },
  failed: { code: EXIT.failed, text: `Nothing passed on the last commit, so nothing was saved. ${BY_HAND}` },
  interrupted: { code: EXIT.interrupted, text: 'It was interrupted, and nothing was saved.' },
};

export function addInitCommand(program: Command): void {
  program
    .command('init')
    .description("find this repository's install and test commands, try them, and save them in .cadre/config.yaml")
    .option('--yes', 'try and save them without asking')
    .option('--setup <line>', 'the command that installs the project in a new worktree')
    .option('--verify <line>', 'the command that runs the tests')
    .action((options: Options, command: Command) => finish(command, (flags) => init(options, flags)));
}

/** Offers the same step before a goal, if a person is there and the folder's work would be unverified. It prints only to stderr. */
export async function offerInit(client: Client): Promise<void> {
  if (!canPrompt() || !(await client.call('get_setup_offer', {})).due) return;
  tell('This folder has no approved test command, so the work of agents would be unverified.');
  try {
    const proposal = await client.call('propose_setup', {});
    tell(proposalText(proposal));
    tell(`${endingOf(proposal, await carryOut(client, proposal, 'ask'))}\n`);
  } catch (error) {
    // The goal can go on without it.
    tell(`Warning: ${messageOf(error)}`);
  }
}

function init({ yes, setup, verify }: Options, flags: Flags): Promise<number> {
  void interruption();
  // The folder's warning would only say to run this command.
  return withController({ ...flags, quiet: true }, { command: 'init', isBrief: true }, async (client) => {
    const proposal = await client.call('propose_setup', { setup, verify });
    const mode = yes ? 'agreed' : canPrompt() ? 'ask' : 'show';
    (mode === 'show' && !flags.json ? print : tell)(proposalText(proposal));
    const outcome = await carryOut(client, proposal, mode);
    const { status, trials } = outcome;
    const { code } = ENDINGS[status];
    const saved = trials.find((trial) => trial.passed);
    if (flags.json) {
      const { file, candidates, notes } = proposal;
      const lines = saved && { setup: saved.setup, setupInputs: saved.setupInputs, verify: saved.verify };
      printJson({ success: code === EXIT.success, status, file, ...lines, candidates, notes, trials });
    }
    (code === EXIT.success && !flags.json ? print : tell)(endingOf(proposal, outcome));
    return code;
  });
}

async function carryOut(client: Client, proposal: Proposal, mode: 'agreed' | 'ask' | 'show'): Promise<Outcome> {
  const trials: Tried[] = [];
  if (mode !== 'ask' && proposal.candidates.length === 0) return { status: 'not-found', trials };
  if (mode === 'show') return { status: 'proposed', trials };
  const signal = interruptionSignal();
  try {
    for (;;) {
      const agreed = mode === 'ask' ? await askWhatToTry(proposal, trials.at(-1), signal) : proposal.candidates;
      if (!agreed) break;
      trials.push(...(await tryAloud(client, agreed, signal)));
      if (trials.at(-1)?.passed) return { status: 'saved', trials };
      if (mode !== 'ask') return { status: 'failed', trials };
    }
  } catch (error) {
    if (signal.aborted) return { status: 'interrupted', trials };
    throw error;
  }
  await client.call('decline_setup', {});
  return { status: trials.length > 0 ? 'failed' : 'declined', trials };
}

async function tryAloud(client: Client, candidates: Candidate[], signal: AbortSignal): Promise<Tried[]> {
  let startedAt = Date.now();
  const seconds = (): number => Math.round((Date.now() - startedAt) / 1000);
  const clock = setInterval(() => showStatus(`Running for ${seconds()} s. Ctrl-C stops it.`), 1000);
  try {
    return await tryInOrder(client, candidates, {
      signal,
      onStart(lines) {
        startedAt = Date.now();
        tell(`Trying ${escapeControls(shownAsOne(lines))}`);
      },
      onEnd(tried) {
        const said = tried.passed ? [`Passed in ${seconds()} s.`] : [tried.evidence, tried.advice, ' '];
        tell(said.filter(Boolean).join('\n'));
      },
    });
  } finally {
    clearInterval(clock);
    showStatus('');
  }
}

function endingOf({ file }: Proposal, { status, trials }: Outcome): string {
  const last = trials.at(-1);
  if (!last?.passed) return ENDINGS[status].text;
  return [
    `Saved in ${file}, and approved for this folder:`,
    ...(last.setup === '' ? [] : [`  setup:  ${last.setup}`]),
    ...(last.setupInputs.length === 0
      ? []
      : [`          (runs again only after a change to ${last.setupInputs.join(', ')})`]),
    `  verify: ${last.verify}`,
    ...last.notes,
    'Commit the file to share it with your team.',
  ].join('\n');
}
