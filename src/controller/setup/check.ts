import type { Readiness } from '../../backends/readiness';

/** One line of `cadre doctor` and of "Cadre: Check Set-up". */
export type SetupCheck = Readiness & {
  /** `agent:NAME`, `mcp:NAME`, or a word such as `git`. */
  id: string;
  group: 'agents' | 'parts';
  name: string;
  /** For an agent: its name in `set_backend`. */
  backend?: string;
};

/** Something to check, and how. */
export type Subject = Pick<SetupCheck, 'id' | 'name' | 'backend'> & { look(): Readiness | Promise<Readiness> };

export interface SetupReport {
  /** Some agent is ready, and the settings have no error. */
  ready: boolean;
  checks: SetupCheck[];
}

export const STATE_WORDS: Record<SetupCheck['state'], string> = {
  ready: 'ready',
  'sign-in': 'needs sign-in',
  missing: 'missing',
};
