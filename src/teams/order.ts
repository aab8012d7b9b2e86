import path from 'node:path';
import { locate, WrittenDocument, type Checked } from '../config/document';
import { readDocument } from '../config/read-document';
import type { Team } from '../config/team';
import { checkTeam, parseTeam } from '../config/team-file';
import { Refusal } from '../operations/refusal';
import { codeOf, messageOf } from '../system/errors';
import { isInside } from '../system/paths';

const MAX_COMPLAINTS = 20;

/** Refuses a team that has any mistake, with the place of each. */
export function soundTeam({ value, complaints }: Checked<Team>, source: string): Team {
  if (value) return value;
  const more = complaints.length > MAX_COMPLAINTS ? [`And ${complaints.length - MAX_COMPLAINTS} more.`] : [];
  throw new Refusal(
    [...complaints.slice(0, MAX_COMPLAINTS).map((complaint) => locate(source, complaint)), ...more].join('\n'),
  );
}

export function teamFromValue(value: unknown, backends?: string[]): Team {
  return soundTeam(checkTeam(WrittenDocument.of(value), backends), 'team');
}

/** Messages name the file from `folder`. */
export async function teamFromFile(file: string, folder: string, backends: string[]): Promise<Team> {
  const text = await readDocument(file).catch((error: unknown) => {
    const causes: Record<string, string> = {
      ENOENT: `There is no file ${file}.`,
      EISDIR: `${file} is a folder. Name a team file.`,
    };
    throw new Refusal(causes[codeOf(error) ?? ''] ?? messageOf(error));
  });
  return soundTeam(parseTeam(text, backends), isInside(folder, file) ? path.relative(folder, file) : file);
}
