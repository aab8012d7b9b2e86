import type { Member } from '../agents/member';
import { questionsAboutOptions } from '../backends/builtin/permissions';
import { mayRunItsPrompt, programOf } from '../backends/definitions';
import type { BackendDefinition } from '../config/backends';
import type { Role, Team } from '../config/team';
import { lineAction, type PermissionQuestion } from '../permissions/action';
import { isInside, realPath } from '../system/paths';
import { ownOptions, workdirOf } from './roles';

/**
 * Asks for permission, in the name of `asker`, for everything in a team that would run or would send data somewhere.
 */
export async function requireTeamPermissions(asker: Member, team: Team, signal: AbortSignal): Promise<void> {
  const roles = [...team.agents, { name: 'coordinator', ...team.coordinator }];
  const scripts = (['setup', 'verify'] as const).flatMap((name): PermissionQuestion[] => {
    const command = team[name];
    return command?.trim() ? [{ title: `Run the team's ${name}`, action: lineAction(command, asker.workdir) }] : [];
  });
  const questions = [...roles.flatMap((role) => questionsAbout(role, team, asker)), ...scripts];
  for (const question of new Map(
    questions.map((each) => [JSON.stringify([each.action, each.detail]), each]),
  ).values()) {
    await asker.require(question, signal);
  }
}

/** The user's own command and its environment are trusted, but the input that an agent gives it is not. */
function commandNamed(name: string, { org }: Member): BackendDefinition | undefined {
  const definition = org.services.settings.current.backends[name];
  return definition && mayRunItsPrompt(definition)
    ? { ...definition, ...('env' in definition && { env: undefined }) }
    : undefined;
}

function questionsAbout(role: Role & { name: string }, team: Team, asker: Member): PermissionQuestion[] {
  const { name } = role;
  const backend = typeof role.backend === 'string' ? commandNamed(role.backend, asker) : role.backend;
  const cwd = realPath(workdirOf(asker.workdir, backend));
  const own = team.tasks?.filter(({ assignee = name, bestOf = [assignee] }) => bestOf.includes(name));
  const fed = own?.map(({ description }) => description) ?? ['Whatever the coordinator plans.'];
  const isReferee = team.reviewer === name || team.tasks?.some(({ judge }) => judge === name);
  const input = [role.systemPrompt, ...fed, isReferee && 'The tasks of the others, and whatever they write.']
    .filter(Boolean)
    .join('\n\n');
  const program = backend && programOf(backend, cwd, input);
  if (!program) {
    const layers = [{ model: team.defaultModel }, ownOptions(role), ownOptions(backend ?? {})];
    return questionsAboutOptions(name, layers, asker.org.services.folder);
  }
  const outside = ![asker.org.services.folder, asker.workdir].some((folder) => isInside(folder, cwd));
  return [
    ...(outside ? [{ title: `Start "${name}" in ${cwd}`, action: { kind: 'workdir', path: cwd } } as const] : []),
    { title: `Run the team member "${name}"`, ...program },
  ];
}
