import fs from 'node:fs';
import path from 'node:path';
import type { Locator } from 'playwright-core';
import which from 'which';
import { writeFiles } from '../../agents/sandbox';
import { scratchDir } from '../../support/scratch';
import type { Editor } from './editor';

/** The environment of a user who has git and a shell, but no agent, no key and no Node.js. */
export function bareEnvironment() {
  const [home, bin] = [scratchDir(), scratchDir()];
  for (const program of ['git', 'sh']) fs.symlinkSync(which.sync(program), path.join(bin, program));
  writeFiles(home, { '.profile': `export PATH=${bin}\n` });
  return { HOME: home, PATH: bin, TMPDIR: scratchDir() };
}

/** A step of the open walkthrough. */
export function step(editor: Editor, id: string): Locator {
  return editor.page.locator(`.getting-started-step[data-step-id$="#${id}"]`);
}

export function ticked(editor: Editor, id: string): Promise<void> {
  return step(editor, id).locator('.codicon.complete').waitFor();
}
