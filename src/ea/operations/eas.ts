import { z } from 'zod';
import type { EaState } from '../../agents/ea-state';
import { agentWithKey, isLive, subtree, threadAgentsOf } from '../../agents/hierarchy';
import type { Org } from '../../agents/org';
import { Refusal } from '../../operations/refusal';
import { id, operation } from './context';

const MAX_EAS = 64;

function eaWithId(org: Org, wanted: number): EaState {
  const eaState = org.state.eaStates.get(wanted);
  if (eaState) return eaState;
  const known = [...org.state.eaStates.values()].map((each) => `${each.id} (${each.name})`);
  throw new Refusal(`There is no EA ${wanted}. EAs: ${known.join(', ')}.`);
}

export const listEas = operation({
  name: 'list_eas',
  description:
    "List this folder's executive assistants. Each has its own workers, projects, memory, events and budget.",
  for: 'anyone',
  offeredWith: 'ea',
  readOnly: true,
  input: z.strictObject({}),
  run(_input, { org: { state }, scope }) {
    scope.requireEa('list the EAs');
    const eas = [...state.eaStates.values()].map(({ id, key, name, description }) => ({
      id,
      key,
      name,
      description,
      is_active: id === state.activeEa,
    }));
    return { active: state.activeEa, eas };
  },
});

export const getActiveEa = operation({
  name: 'get_active_ea',
  description: 'Say which executive assistant the user is working with.',
  for: 'anyone',
  offeredWith: 'ea',
  readOnly: true,
  input: z.strictObject({}),
  run(_input, { org, scope }) {
    scope.requireEa('see the active EA');
    const { id: ea_id, name } = org.eaStateOf(org.activeEa);
    return { ea_id, name };
  },
});

export const createEa = operation({
  name: 'create_ea',
  description: 'Add an executive assistant. It starts when it first gets mail.',
  for: 'anyone',
  offeredWith: 'ea',
  input: z.strictObject({
    name: z.string().regex(/^[\p{L}\p{N}_-]{1,64}$/u, 'use 1 to 64 letters, digits, "_" or "-"'),
    description: z.string().max(1000).default(''),
  }),
  async run({ name, description }, { org, scope }) {
    scope.requireEa('create an EA');
    const { eaStates, nextEa, nextKey } = org.state;
    if ([...eaStates.values()].some((eaState) => eaState.name === name))
      throw new Refusal(`There is already an EA "${name}".`);
    if (eaStates.size >= MAX_EAS) throw new Refusal(`A folder has at most ${MAX_EAS} EAs. Delete one first.`);
    await org.record({ kind: 'ea_created', key: nextKey, id: nextEa, name, description });
    return { id: nextEa, key: nextKey, name, description };
  },
});

export const switchEa = operation({
  name: 'switch_ea',
  description: "Choose the executive assistant that the user's commands act on. No agent moves.",
  for: 'anyone',
  offeredWith: 'ea',
  input: z.strictObject({ ea_id: id }),
  async run({ ea_id }, { org, scope }) {
    scope.requireEa('switch EAs');
    const { key, name } = eaWithId(org, ea_id);
    await org.record({ kind: 'ea_switched', key });
    return { ea_id, name };
  },
});

export const deleteEa = operation({
  name: 'delete_ea',
  description: 'Delete an executive assistant, with its workers, projects, notes and events. The user has to agree.',
  for: 'anyone',
  offeredWith: 'ea',
  input: z.strictObject({ ea_id: id }),
  async run({ ea_id }, { org, scope, signal }) {
    scope.requireEa('delete an EA');
    const deletable = (): EaState => {
      const eaState = eaWithId(org, ea_id);
      if (org.state.eaStates.size === 1) throw new Refusal('The last EA cannot be deleted.');
      return eaState;
    };
    const title = `Delete the EA "${deletable().name}" and all that it has`;
    if (scope.self)
      await org
        .member(scope.self)
        .require({ title, action: { kind: 'tool', name: 'delete_ea', needsPerson: true } }, signal);

    const eaState = deletable();
    const root = agentWithKey(org.state, eaState.key);
    const agents = subtree(org.state, root);
    const result = {
      deleted_ea: ea_id,
      agents_killed: agents.slice(1).filter(isLive).length,
      events_cancelled: eaState.events.size,
    };
    await org.dissolve([...agents, ...threadAgentsOf(org.state, root)]);
    return result;
  },
});
