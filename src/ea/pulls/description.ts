import { copiedSecrets } from '../../changes/checks/secrets';
import { fetchedRef } from '../../changes/pulls/range';
import { listed } from '../../changes/wording';
import { isSameName } from '../../forges/forge';
import { inert, quoted } from '../../forges/text';
import { fillTemplate, TEMPLATE_FOLDERS, templateAmong, type Sections } from '../../forges/template';
import { fenced, oneLine } from '../../system/excerpt';
import { decodeForDisplay } from '../../system/text';
import type { GoalResult } from '../goals/view';
import type { Connection } from './connection';

const TITLE_LENGTH = 200;
const OUTPUT_LINES = 20;
const ITEMS_SHOWN = 30;
const CI_FILE =
  /^(?:\.(?:github|gitea|forgejo)\/(?:workflows|actions)\/|\.(?:circleci|buildkite|woodpecker|drone|travis)|Jenkinsfile|azure-pipelines)/;

/** Makes an agent's or a program's text fit to be posted. */
export type Clean = (text: string, limit: number) => string;

export async function cleanerFor({ shared: { repository, services } }: Connection): Promise<Clean> {
  const secrets = [...(await copiedSecrets(repository, services.settings.current.landing.copy)).keys()];
  return (text, limit) =>
    inert(text.replaceAll(services.stateDir, '…').replaceAll(repository.root, '.'), limit, secrets);
}

/** The title and the text of a goal's pull request. */
export async function describe(connection: Connection): Promise<{ title: string; body: string }> {
  const { work, goal, route } = connection;
  const [result, clean, template] = await Promise.all([
    work.resultOf(goal),
    cleanerFor(connection),
    templateOf(connection),
  ]);
  for (const { commit } of result.commits) result.flags.push(...(await ciFlags(connection, commit)));
  const [only, ...more] = result.commits;
  const issues = goal.issues.filter(({ repository }) => isSameName(repository, route.forge?.repository));
  const sections = {
    ...sectionsOf(result, clean),
    issues: issues.map(({ number }) => `Closes #${number}.`).join('\n'),
  };
  const title = clean(oneLine(only && more.length === 0 ? only.subject : result.title, TITLE_LENGTH), TITLE_LENGTH);
  return { title, body: fillTemplate(template, sections) };
}

/** The forge runs such files as soon as they are pushed, and they decide whether its checks pass. */
export async function ciFlags({ shared }: Connection, commit: string): Promise<string[]> {
  const files = (await shared.repository.git.changedPaths(`${commit}^`, commit)).filter((file) => CI_FILE.test(file));
  return files.length > 0 ? [`It changes what your CI runs, in ${listed(files)}.`] : [];
}

export function bullets(items: string[], clean: Clean): string {
  const lines = items.slice(0, ITEMS_SHOWN).map((item) => `- ${clean(oneLine(item, 400), 400)}`);
  return [...lines, ...(items.length > ITEMS_SHOWN ? [`- and ${items.length - ITEMS_SHOWN} more`] : [])].join('\n');
}

function sectionsOf(
  { summary, commits, evidence, flags, problems, changes }: GoalResult,
  clean: Clean,
): Omit<Sections, 'issues'> {
  const commands = evidence?.commands.map((line) => fenced(clean(line, 500), 'sh')).join('\n');
  const output = clean(evidence?.output.split('\n').slice(-OUTPUT_LINES).join('\n') ?? '', 4000);
  const changed = changes.some(({ changedTests }) => changedTests) ? ', with changed tests' : '';
  const tests = evidence
    ? [
        `This passed in a clean worktree in ${evidence.seconds.toFixed(1)} s${changed}:`,
        commands,
        output && fenced(output, 'text'),
      ]
    : ['Unverified: no tests were run.'];
  const subjects = commits.map(({ subject }) => subject);
  const leftOut = changes.filter(({ status }) => !['landed', 'discarded', 'undone'].includes(status));
  return {
    summary: [summary.trim() && quoted(clean(summary, 8000)), bullets(subjects, clean)].filter(Boolean).join('\n\n'),
    tests: tests.filter(Boolean).join('\n\n'),
    flags: bullets(
      [...flags, ...(problems.length > 0 ? leftOut.map(({ title }) => `Not included: ${title}`) : [])],
      clean,
    ),
  };
}

/** The template comes from the base branch, as it would on the forge. A change cannot supply its own. */
async function templateOf({ shared, goal, route }: Connection): Promise<string> {
  const { git } = shared.repository;
  const base = fetchedRef(goal, 'base');
  const files = await git.list('ls-tree', '-z', '--name-only', base, '--', '.', ...TEMPLATE_FOLDERS);
  const file = route.forge && templateAmong(files, route.forge.site.kind);
  return file === undefined ? '' : decodeForDisplay((await git.run(['cat-file', 'blob', `${base}:${file}`])).stdout);
}
