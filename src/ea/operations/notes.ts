import path from 'node:path';
import { z } from 'zod';
import type { EaState } from '../../agents/ea-state';
import type { Org } from '../../agents/org';
import type { Happening } from '../../agents/overview';
import { wholePromptOf } from '../../execution/briefing';
import { appendLine } from '../../store/diagnostics';
import { linesBackward } from '../../store/lines-backward';
import { parseJson } from '../../system/json';
import { agentName, operation, prose } from './context';

const NOTES_LIMIT = 50_000;

const action = z.object({
  timestamp: z.string(),
  ea_id: z.int(),
  agent_name: z.string(),
  action: z.string(),
  justification: z.string(),
});

function actionLogOf(org: Org, { id }: EaState): string {
  return path.join(org.services.stateDir, 'eas', String(id), 'action_log.jsonl');
}

export const logJustification = operation({
  name: 'log_justification',
  description: 'Record why you take a significant action, for the user to read later.',
  for: 'anyone',
  input: z.strictObject({ action: prose, justification: prose }),
  run(input, { org, scope }) {
    const file = actionLogOf(org, scope.eaState);
    appendLine(file, {
      timestamp: new Date().toISOString(),
      ea_id: scope.eaState.id,
      agent_name: scope.self?.name ?? 'user',
      ...input,
    });
    return { status: 'logged', path: file };
  },
});

export const readActionLog = operation({
  name: 'read_action_log',
  description: 'Read the newest entries of log_justification, oldest first.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ limit: z.int().min(1).default(500) }),
  run({ limit }, { org, scope }) {
    const entries: z.infer<typeof action>[] = [];
    for (const line of linesBackward(actionLogOf(org, scope.eaState))) {
      const entry = action.safeParse(parseJson(line)).data;
      if (entry && entries.push(entry) === limit) break;
    }
    return { entries: entries.reverse() };
  },
});

export const writeNotes = operation({
  name: 'write_notes',
  description:
    "Replace the executive assistant's notes. It is given them at every start and after its context is compacted.",
  for: 'anyone',
  offeredWith: 'ea',
  input: z.strictObject({ notes: z.string().max(NOTES_LIMIT, `they may have at most ${NOTES_LIMIT} characters`) }),
  async run({ notes }, { org, scope }) {
    scope.requireEa('write its notes');
    await org.record({ kind: 'notes', key: scope.eaState.key, notes });
    return { status: 'saved' };
  },
});

export const readNotes = operation({
  name: 'read_notes',
  description: "Read the executive assistant's notes.",
  for: 'people',
  readOnly: true,
  input: z.strictObject({}),
  run: (_input, { scope }) => ({ notes: scope.eaState.notes }),
});

export const getPrompt = operation({
  name: 'get_prompt',
  description:
    'Render what an agent is told at a start: its system prompt, and for an EA its workers, projects, events and notes.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ name: agentName.default('ea') }),
  run: async ({ name }, { org, scope }) => ({ prompt: await wholePromptOf(org.member(scope.find(name))) }),
});

export const listHappenings = operation({
  name: 'list_happenings',
  description:
    'List what has happened under the EA, oldest first, after `since` (epoch milliseconds). `results` has the landings and the ends of runs.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ since: z.number().default(0) }),
  run({ since }, { org, scope, runs }) {
    const { id: own, key: agent, happenings } = scope.eaState;
    const landings = org.changes.all
      .filter(({ ea, status, parent }) => ea === own && status === 'landed' && parent === undefined)
      .map(({ at, agent: name, title }): Happening => ({ at, agent, name, kind: 'landed', text: title }));
    const ended = runs.all.flatMap(({ ea, endedAt: at, name, phase, goal = '' }): Happening[] =>
      ea === own && at !== undefined
        ? [
            {
              at,
              agent,
              name,
              kind: phase === 'completed' || phase === 'planned' ? 'run-passed' : 'run-failed',
              text: goal,
            },
          ]
        : [],
    );
    const isNew = ({ at }: Happening): boolean => at > since;
    return {
      happenings: happenings.filter(isNew),
      results: [...landings, ...ended].filter(isNew).sort((a, b) => a.at - b.at),
    };
  },
});
