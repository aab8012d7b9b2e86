import readline from 'node:readline/promises';
import type { Candidate } from '../changes/set-up/detect';
import type { Line } from '../changes/set-up/project';
import type { LandingLines } from '../controller/setup/folder-file';
import type { Proposal } from '../controller/setup/landing-lines';
import { escapeControls } from '../system/controls';

export function proposalText({ candidates, notes, file }: Proposal): string {
  if (candidates.length === 0)
    return ["Cadre found no test command in this folder's committed files.", ...notes].join('\n');
  // What the user agrees to must be what they see, so nothing in a line can hide another part of it.
  const shown = (text: string): string => escapeControls(text.trim()).replaceAll('\n', `\n${' '.repeat(13)}`);
  const row = (name: string, { line, source }: Line): string =>
    `${name} ${line === '' ? '(none)' : `${shown(line)}   (from ${shown(source)})`}`;
  const rows = candidates.map(
    ({ setup, verify }, at) => `  ${at + 1}. ${row('setup: ', setup)}\n     ${row('verify:', verify)}`,
  );
  const plan =
    candidates.length === 1
      ? `Cadre would run these commands in a scratch worktree of the last commit, and save them in ${file} if they pass:`
      : `Cadre would try these in turn in a scratch worktree of the last commit, and save the first that passes in ${file}:`;
  return [plan, '', ...rows, '', ...notes].join('\n');
}

/** The candidates that the person agrees to, or nothing if they decline. `failed` is what was tried last. Rejects on abort. */
export async function askWhatToTry(
  { candidates, setup }: Proposal,
  failed: LandingLines | undefined,
  signal: AbortSignal,
): Promise<Candidate[] | undefined> {
  const terminal = readline.createInterface({ input: process.stdin, output: process.stderr });
  // In raw mode, Ctrl-C raises no signal by itself.
  terminal.on('SIGINT', () => process.emit('SIGINT', 'SIGINT'));
  const closed = new AbortController();
  terminal.on('close', () => closed.abort());
  const ask = (question: string, draft = ''): Promise<string> => {
    const answer = terminal.question(question, { signal: AbortSignal.any([signal, closed.signal]) });
    // A line break or a control character in the draft would act as a key.
    if (!/\p{Cc}/u.test(draft.trim())) terminal.write(draft.trim());
    return answer.then((text) => text.trim());
  };

  const canAccept = candidates.length > 0 && !failed;
  const question = canAccept ? 'Go ahead? [y]es, [e]dit, [n]o: ' : 'Write the commands yourself? [y]es, [n]o: ';
  const draft = failed ?? { setup: candidates[0]?.setup.line ?? setup, verify: candidates[0]?.verify.line };
  try {
    for (;;) {
      const answer = await ask(question);
      if (/^no?$/i.test(answer)) return undefined;
      if (/^y(es)?$/i.test(answer) && canAccept) return candidates;
      if (!/^(y(es)?|e(dit)?)$/i.test(answer)) continue;
      const [install, test] = [await ask('setup:  ', draft.setup), await ask('verify: ', draft.verify)];
      if (test !== '') return [{ setup: { line: install, source: 'you' }, verify: { line: test, source: 'you' } }];
    }
  } catch (error) {
    // Ctrl-D: the person will not answer.
    if (closed.signal.aborted && !signal.aborted) return undefined;
    throw error;
  } finally {
    terminal.close();
  }
}
