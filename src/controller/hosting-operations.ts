import { z } from 'zod';
import { isLive } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import { operationsOn } from '../operations/operation';
import { Refusal } from '../operations/refusal';
import type { TeamContext } from '../teams/context';
import type { Host } from './host';
import { threadOperations } from './thread-operations';
import { windowSettingsSchema } from './window-settings';

const operation = operationsOn<TeamContext & { host: Host }>();

function needsOf({ org, agent, session }: Member): string[] {
  const name = org.backends.backendOf(agent) ?? '';
  if (org.services.registeredBackends().has(name)) return [`the backend "${name}" of another extension`];
  return session.knownBackend?.hostNeeds?.(agent.model) ?? [];
}

const previewHandover = operation({
  name: 'preview_handover',
  description: 'Say how each agent would be affected by a move to another process.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({}),
  run(_input, { org }) {
    const members = org.agents.filter(isLive).map((agent) => org.member(agent));
    const keys = (fits: (member: Member) => boolean): number[] => members.filter(fits).map(({ agent }) => agent.key);
    return {
      /** Their turn is stopped, and given to them again. */
      working: keys(({ busy }) => busy),
      /** Their program is ended, and what it holds in memory is lost. */
      inTerminal: keys(({ inTerminal, session }) => inTerminal && session.conversation !== undefined),
      /** They use what only this process has. */
      dependent: members
        .map((member) => ({ agent: member.agent.key, needs: needsOf(member) }))
        .filter(({ needs }) => needs.length > 0),
    };
  },
});

const furnishHost = operation({
  name: 'furnish_host',
  description:
    "Give a background controller a window's settings and secrets. It keeps them in memory only. A window that holds the folder also takes them, and uses them if it loses its own connection.",
  for: 'people',
  input: windowSettingsSchema,
  async run(windowSettings, { host, org }) {
    if (!host.useWindowSettings)
      throw new Refusal(`This folder is held by ${host.name}, which has settings of its own.`);
    await host.useWindowSettings(windowSettings);
    org.services.settings.reload();
    return { status: 'updated' };
  },
});

export const hostingOperations = [previewHandover, furnishHost, ...threadOperations] as const;
