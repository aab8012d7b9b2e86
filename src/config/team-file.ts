import { dump } from 'js-yaml';
import { WrittenDocument, type Checked, type Complaint } from './document';
import { hasRemoteWork, teamSchema, type Team } from './team';
import { flawsOf } from './team-graph';

/** YAML or JSON. `value` is there only if there is no complaint. `backends` as for `flawsOf`. */
export function parseTeam(text: string, backends?: string[]): Checked<Team> {
  return checkTeam(WrittenDocument.parse(text), backends);
}

export function checkTeam(document: WrittenDocument, backends?: string[]): Checked<Team> {
  const { value: written, complaints } = document.check(teamSchema);
  // A runner cannot reach the user's folder, so its work can only come back as a change.
  const value: Team | undefined = written && hasRemoteWork(written) ? { isolation: 'worktree', ...written } : written;
  const flaws = value ? flawsOf(value, backends) : [];
  const all: Complaint[] = [
    ...complaints,
    ...flaws.map(({ path, message }) => ({ message, line: document.lineOf(path) })),
  ];
  return all.length > 0 ? { complaints: all.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)) } : { value, complaints: [] };
}

export function teamText(team: Team): string {
  return dump(team, { noRefs: true, lineWidth: 120, quotingType: '"' });
}
