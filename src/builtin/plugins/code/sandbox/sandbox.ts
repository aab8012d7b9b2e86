import type { Workplace } from '../../../workplace';
import { OutputLog } from '../output-log';
import type { CodeSettings } from '../settings';
import type { SandboxClient } from './client';

/** What the three remote tools share. */
export interface Sandbox {
  client: SandboxClient;
  workplace: Workplace;
  settings: CodeSettings;
}

/** As the model reads it: plain, and with the middle of a long text left to a file on this machine. */
export function readable(text: string, { workplace, settings }: Sandbox): string {
  const log = new OutputLog(workplace.stateDir, settings.maxOutputCharacters);
  log.add(text);
  return log.read();
}
