import * as vscode from 'vscode';
import type { Candidate } from '../../changes/set-up/detect';
import type { Client } from '../../controller/client';
import type { Proposal } from '../../controller/setup/landing-lines';
import { shownAsOne, tryInOrder, type Tried } from '../../controller/setup/trials';
import { oneLine } from '../../system/excerpt';
import type { Command } from '../commands/command';
import { chooseFolder } from '../commands/targets';
import { during } from '../progress';
import { answered, consented, Dismissed } from '../questions';
import { inert } from '../wording';

const TITLE = 'Set Up Tests';
const [EDIT, SHOW] = ['Edit Commands', 'Show Output'];

export const setUpTests: Command = async (views, argument) => {
  const { client } = await chooseFolder(views, argument);
  const proposal = await during('Looking for the test command', () => client.call('propose_setup', {}));
  let candidates = await choose(proposal);
  for (;;) {
    const trials = await tryWithProgress(client, candidates);
    const last = trials.at(-1);
    if (last?.passed) {
      const saved = `The tests pass. Cadre saved "${oneLine(shownAsOne(last), 300)}" in .cadre/config.yaml.`;
      return void vscode.window.showInformationMessage(inert([saved, ...last.notes].join(' ')));
    }
    for (const trial of trials) if (!trial.passed) views.log.warn([trial.evidence, trial.advice].join('\n').trim());
    const failed = `Nothing passed on the last commit, so nothing was saved. ${last?.evidence.split('\n')[0] ?? ''}`;
    while ((await answered(vscode.window.showWarningMessage(inert(failed), EDIT, SHOW))) === SHOW) views.log.show();
    candidates = await write(last?.setup, last?.verify);
  }
};

async function choose({ candidates, setup, notes }: Proposal): Promise<Candidate[]> {
  const [first] = candidates;
  if (!first) return write(setup);
  const each = candidates.map((candidate) => ({
    label: inert(oneLine(candidate.verify.line, 300)),
    description: inert(`from ${candidate.verify.source}`),
    detail: inert(candidate.setup.line === '' ? 'No set-up' : `After ${oneLine(candidate.setup.line, 300)}`),
    chosen: [candidate],
  }));
  const all = { label: 'Try each of these in turn', detail: 'The first that passes is saved.', chosen: candidates };
  const items = [...(each.length > 1 ? [all] : []), ...each, { label: 'Edit the commands…', chosen: undefined }];
  const placeHolder = [...notes, 'What should run in a scratch worktree? It is saved if it passes.'].join(' ');
  const { chosen } = await consented(() =>
    vscode.window.showQuickPick(items, { title: TITLE, placeHolder, ignoreFocusOut: true }),
  );
  return chosen ?? write(first.setup.line, first.verify.line);
}

async function write(setup?: string, verify?: string): Promise<Candidate[]> {
  const ask = async (box: vscode.InputBoxOptions) => ({
    line: (await answered(vscode.window.showInputBox({ ...box, title: TITLE, ignoreFocusOut: true }))).trim(),
    source: 'you',
  });
  return [
    {
      setup: await ask({ value: setup, prompt: 'The command that installs the project in a new worktree, if any.' }),
      verify: await ask({
        value: verify,
        prompt: 'The command that runs the tests. Both are tried now, and saved if they pass.',
        validateInput: (text) => (text.trim() === '' ? 'This cannot be empty.' : undefined),
      }),
    },
  ];
}

function tryWithProgress(client: Client, candidates: Candidate[]): Thenable<Tried[]> {
  const options = { location: vscode.ProgressLocation.Notification, title: 'Trying', cancellable: true };
  return vscode.window.withProgress(options, async (progress, token) => {
    const cancelled = new AbortController();
    token.onCancellationRequested(() => cancelled.abort());
    try {
      return await tryInOrder(client, candidates, {
        signal: cancelled.signal,
        onStart: (lines) => progress.report({ message: inert(oneLine(shownAsOne(lines), 200)) }),
      });
    } catch (error) {
      throw cancelled.signal.aborted ? new Dismissed() : error;
    }
  });
}
