import path from 'node:path';
import { codeOf } from '../system/errors';
import { headAndTail } from '../system/excerpt';
import { isInside, realPath } from '../system/paths';
import type { Workplace } from './workplace';

const GUIDE_LIMIT = 32_000;

const MANNER = `You are a capable software engineering agent. Use your tools to find things out instead of guessing, \
keep to what was asked, and check your work by running it. Go on until the task is done or something blocks you. \
A reply without a tool call ends your turn: say briefly what you did, and what you could not do.`;

/** The start of the system prompt: how to work, the caller's own words, where, and the folder's `AGENTS.md`. */
export async function instructionsFor(workplace: Workplace, own: string | undefined): Promise<string> {
  const guide = await guideOf(workplace);
  // The day and not the time, which would defeat the provider's cache on every prompt.
  const today = new Date().toISOString().slice(0, 10);
  return [
    MANNER,
    own?.trim(),
    `Your folder is ${workplace.cwd}, on ${process.platform}. Today is ${today}.`,
    guide.trim() && `# The folder's AGENTS.md\n\n${headAndTail(guide.trim(), GUIDE_LIMIT)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

async function guideOf({ cwd, files }: Workplace): Promise<string> {
  const file = realPath(path.join(cwd, 'AGENTS.md'));
  // Nobody is asked about this read, so a link must not send some other file of the user's to the model.
  if (!isInside(realPath(cwd), file)) return '';
  return files.peek(file).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'EISDIR') return '';
    throw error;
  });
}
