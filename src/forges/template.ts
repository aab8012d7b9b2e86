import type { Site } from './forge';

/** With the forges' limit of 65,536 characters, this leaves room for Cadre's own text. */
const LONGEST_TEMPLATE = 20_000;

const PLACES: Record<Site['kind'], string[]> = {
  github: ['.github/', '', 'docs/'],
  gitea: ['.forgejo/', '.gitea/', '', '.github/', 'docs/'],
};
/** Besides the root. */
export const TEMPLATE_FOLDERS = PLACES.gitea.filter(Boolean);

/** What Cadre has to say in a pull request, as Markdown. */
export type Sections = Record<'issues' | 'summary' | 'tests' | 'flags', string>;

/** Each goes under the template's first heading that `fits`, or else under its own. */
const SECTIONS = [
  { key: 'tests', heading: 'Tests', fits: /\b(?:test|verif|validat|QA\b)/i },
  { key: 'issues', heading: undefined, fits: /\b(?:issue|ticket|closes|fixes)/i },
  { key: 'flags', heading: 'Flagged for review', fits: /\b(?:reviewer|risk)/i },
  { key: 'summary', heading: 'Summary', fits: /\b(?:summary|description|overview|what|changes)\b/i },
] as const;

export function templateAmong(files: string[], kind: Site['kind']): string | undefined {
  const names = PLACES[kind].flatMap((folder) =>
    ['.md', '.txt', ''].map((end) => `${folder}pull_request_template${end}`),
  );
  return names.flatMap((name) => files.filter((file) => file.toLowerCase() === name))[0];
}

/** All of the template stays, and none of its boxes is ticked. */
export function fillTemplate(template: string, sections: Sections): string {
  const text = template
    .slice(0, LONGEST_TEMPLATE)
    .replace(/\r\n?/g, '\n')
    .replace(/^\uFEFF?---\n[^]*?\n---\n/, '');
  const visible = text.replace(/<!--[^]*?-->|^(`{3,}|~{3,})[^]*?^\1/gm, (hidden) => hidden.replace(/./g, ' '));
  const free = [...visible.matchAll(/^(?:#{1,6} .*|\*\*.+\*\*:?[ \t]*)$/gm)];
  const placed: { at: number; text: string }[] = [];
  const own = { ...sections };
  for (const { key, heading, fits } of SECTIONS) {
    const found = free.find(([line]) => fits.test(line) && !/check ?list|\btypes? of|\bkind of/i.test(line));
    if (sections[key] === '') continue;
    own[key] = found ? '' : [heading && `## ${heading}`, sections[key]].filter(Boolean).join('\n\n');
    if (!found) continue;
    free.splice(free.indexOf(found), 1);
    placed.push({ at: found.index + found[0].length, text: sections[key] });
  }
  const filled = placed
    .sort((a, b) => b.at - a.at)
    .reduce(
      (rest, { at, text: more }) => `${rest.slice(0, at)}\n\n${more}\n\n${rest.slice(at).replace(/^\n+/, '')}`,
      text,
    );
  return `${[own.issues, own.flags, own.summary, filled.trim(), own.tests].filter(Boolean).join('\n\n')}\n`;
}
