import { z } from 'zod';
import type { Org } from '../../agents/org';
import type { SlackOutbox } from '../../ea/slack/outbox';
import { operationsOn } from '../../operations/operation';
import type { TrustContext } from '../trust';

const operation = operationsOn<TrustContext & { org: Org; slack: SlackOutbox }>();

const line = z.string().refine((text) => !text.includes('\0'), 'a shell line cannot hold a null character');
const setup = line.describe('The shell line that installs the project in a new worktree. Empty: there is none.');
const verify = line.regex(/\S/, 'the test command cannot be blank').describe('The shell line that runs the tests.');

export const checkSetup = operation({
  name: 'check_setup',
  description: 'List each agent and optional part as ready, in need of a sign-in, or missing, each with its fix.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({
    ask: z
      .boolean()
      .default(true)
      .describe('Start each installed agent and MCP server, and contact the model, to ask them. No prompt is sent.'),
  }),
  async run({ ask }, { org: { services, backends: list, runners }, slack, signal }) {
    const { survey } = await import('./survey');
    const backends = new Map(list.names.map((name) => [name, list.named(name)]));
    const env = await services.environment(true);
    return survey({ ...services, backends, env, runners, slack: slack.status }, ask, signal);
  },
});

export const proposeSetup = operation({
  name: 'propose_setup',
  description:
    "Find candidates for `landing.setup` and `landing.verify` in the folder's committed files. Nothing is run.",
  for: 'people',
  readOnly: true,
  input: z.strictObject({ setup: setup.optional(), verify: verify.optional() }),
  run: async (given, { org }) => (await import('./landing-lines')).propose(org, given),
});

export const setUpFolder = operation({
  name: 'set_up_folder',
  description:
    'Run these commands in a worktree of the last commit. If they pass, save and approve them for the folder.',
  for: 'people',
  input: z.strictObject({ setup: setup.default(''), verify }),
  run: async (lines, context) => (await import('./landing-lines')).tryAndSave(lines, context),
});

export const getSetupOffer = operation({
  name: 'get_setup_offer',
  description:
    'Say whether to offer the set-up: the folder is a repository with no `landing.verify`, and nobody has declined.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({}),
  async run(_input, { org, trust }) {
    const isSettled = org.services.settings.current.landing.verify.trim() !== '' || trust.hasDeclinedSetUp;
    return { due: !isSettled && typeof (await org.changes.repository()) !== 'string' };
  },
});

export const declineSetup = operation({
  name: 'decline_setup',
  description: 'Stop offering the set-up in this folder.',
  for: 'people',
  input: z.strictObject({}),
  async run(_input, { setTrust }) {
    await setTrust({ hasDeclinedSetUp: true });
    return { status: 'declined' };
  },
});
