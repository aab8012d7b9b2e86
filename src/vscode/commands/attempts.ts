import * as vscode from 'vscode';
import { contestsIn } from '../../changes/opinions/wording';
import type { ChangeView } from '../../changes/view';
import { MOST_ATTEMPTS } from '../../config/landing';
import { Refusal } from '../../operations/refusal';
import { oneLine } from '../../system/excerpt';
import type { Folder } from '../folder';
import { during, reportDone } from '../progress';
import { answered } from '../questions';
import { chooseChange } from '../review/choices';
import { confirm } from '../review/confirm';
import { openComparison } from '../review/tabs';
import { inert, isEa, isSpare } from '../wording';
import { NothingToDo, type Command } from './command';
import { chooseAgent } from './targets';

const NONE = 'No task has an attempt that could take the place of the chosen one.';

export const setBestOf: Command = async (views, argument) => {
  const { folder, agent, name } = await chooseAgent(views, argument, {
    fits: (each) => isEa(each) && !each.killed,
    question: 'In which chat?',
    none: 'There is no chat with an EA.',
  });
  const { backends } = await folder.client.call('list_backends', {});
  const usable = backends.flatMap((backend) =>
    backend.available && !backend.isTerminal ? { label: inert(backend.label), name: backend.name } : [],
  );
  const rivals = await answered(
    vscode.window.showQuickPick(
      usable.map((item) => ({ ...item, picked: agent.bestOf?.includes(item.name) })),
      { canPickMany: true, placeHolder: 'Which agents should each try every task? With none, one worker does it.' },
    ),
  );
  if (rivals.length === 0) return folder.client.call('set_best_of', { name });
  if (rivals.length < 2 || rivals.length > MOST_ATTEMPTS)
    throw new Refusal(`Choose 2 to ${MOST_ATTEMPTS} agents, or none.`);
  const judges = [{ label: 'No judge', detail: 'The smallest diff that passes wins.', name: undefined }, ...usable];
  const judge = await answered(
    vscode.window.showQuickPick(judges, { placeHolder: 'Who should choose the best attempt?' }),
  );
  return folder.client.call('set_best_of', { name, best_of: rivals.map((each) => each.name), judge: judge.name });
};

/** The chosen attempt is on the left. */
export const compareAttempts: Command = async (views, argument) => {
  const { folder, change } = await chooseChange(views, argument, {
    fits: isSpare,
    question: 'Which attempt should be compared with the chosen one?',
    none: NONE,
  });
  const other = isSpare(change) ? change : await chooseSpare(folder, change);
  if (!(await openComparison(folder, other.choice?.winner ?? '', other.id)))
    throw new NothingToDo('The two attempts have the same files.');
};

export const pickAttempt: Command = async (views, argument) => {
  const { folder, change } = await chooseChange(views, argument, {
    fits: isSpare,
    question: 'Which attempt should take the place of the chosen one?',
    none: NONE,
    isConsent: true,
  });
  const { shortfall } = change.choice?.entries.find((entry) => entry.change === change.id) ?? {};
  await confirm(`Pick the attempt of "${change.agent}"?`, shortfall === undefined ? [] : [shortfall], ['Pick']);
  const { status, message } = await during(`Verifying the attempt of ${change.agent}`, () =>
    folder.client.call('pick_attempt', { change: change.id }),
  );
  if (status === 'pending' || status === 'landed') reportDone(`The attempt of ${change.agent} is now the chosen one.`);
  else void vscode.window.showWarningMessage(inert(`${change.agent}: ${oneLine(message, 300)}`));
};

async function chooseSpare(folder: Folder, { id }: ChangeView): Promise<ChangeView> {
  const { attempts } = await folder.client.call('list_attempts', { name: id });
  const texts = contestsIn(attempts).flatMap((contest) => contest.attempts);
  const items = attempts.filter(isSpare).map((change) => ({
    label: inert(change.agent),
    description: inert(change.rival?.backend ?? ''),
    detail: inert(texts.find((each) => each.change === change.id)?.text ?? ''),
    change,
  }));
  if (items.length === 0) throw new NothingToDo(NONE);
  return (await answered(vscode.window.showQuickPick(items, { placeHolder: 'Compare it with which attempt?' }))).change;
}
