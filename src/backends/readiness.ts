import type { Settings } from '../config/settings';
import { presets } from './acp/presets';
import { customPreset } from './acp/presets/custom';
import type { HostAbilities } from './builtin/abilities';
import type { Backend, BackendContext } from './contract';

/** What a person can do about something that is not ready. */
export interface Fix {
  /** A sentence. It repeats neither `command` nor `url`. */
  text: string;
  /** A shell line that installs or signs in. It may be interactive. */
  command?: string;
  url?: string;
  setting?: string;
  /** A settings file to correct. */
  file?: string;
  /** The address that the built-in agent wants a key for. */
  keyAddress?: string;
  /** The MCP server to sign in to. */
  mcpServer?: string;
}

export type Readiness =
  { state: 'ready'; detail: string; fix?: Fix } | { state: 'sign-in' | 'missing'; detail: string; fix: Fix };

export interface Inquiry {
  settings: Settings;
  abilities: HostAbilities | undefined;
  /** Its `stateDir` exists, and holds nothing of the user's. Its signal ends the inquiry. */
  context: BackendContext;
  /** Whether agents and servers may be started or contacted, to ask them. */
  ask: boolean;
}

/** Whether the backend of that name could take a prompt now. It sends none, and downloads nothing. */
export async function readinessOf(name: string, backend: Backend, inquiry: Inquiry): Promise<Readiness> {
  const { settings, context } = inquiry;
  const own = settings.backends[name];
  const preset = own ? own.kind === 'acp' && customPreset(name, own) : presets[name];
  if (preset) return (await import('./acp/readiness')).agentReadiness(preset, inquiry, own && 'backends');
  if (own ? own.kind === 'builtin' : name === 'builtin') {
    const model = own?.kind === 'builtin' ? own.model : undefined;
    const { modelReadiness } = await import('./builtin/readiness');
    return modelReadiness(model ?? settings.builtin.model, inquiry, model ? 'backends' : 'builtin.model');
  }
  const found = await backend.detect(context);
  return found.available
    ? { state: 'ready', detail: `Runs ${found.command}.` }
    : { state: 'missing', detail: found.reason, fix: CORRECT_BACKEND };
}

export const CORRECT_BACKEND: Fix = {
  text: 'Install it, or correct its command in the setting backends.',
  setting: 'backends',
};

/** Splits an error's message into what happened and, from its last sentence, what to do. */
export function causeAndFix(message: string, fix: Partial<Fix> = {}): { detail: string; fix: Fix } {
  const [, detail = message, text = 'Correct that, and check again.'] = /^(.+\.) ([A-Z].+\.)$/.exec(message) ?? [];
  return { detail, fix: { text, ...fix } };
}
