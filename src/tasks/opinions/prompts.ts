import type { Review } from '../../changes/events';
import { reviewText } from '../../changes/opinions/wording';
import type { Evidence } from '../../changes/verifier';
import { fenced, headAndTail } from '../../system/excerpt';

/** What the diffs in one prompt may take of a model's context. A command gets all of them. */
const DIFF_BUDGET = 150_000;

/** What was asked for. */
export interface Brief {
  requests: string[];
  task: string;
  /** What its author was told afterwards. */
  messages: string[];
}

/** A change as a referee is shown it. */
export interface Work {
  base: string;
  commit: string;
  diff: string;
  flags: string[];
  evidence?: Evidence;
}

const REVIEW_FORMAT = `End your answer with one JSON object, and write nothing after it:

{"verdict": "approve" or "request_changes", "summary": "…", "comments": [{"path": "src/a.ts", "line": 12, "end_line": 14, "text": "…"}]}

A path is as the diff gives it, and a line is that of the file after the change. "request_changes" sends your summary and your comments to the author. With "approve", they are shown to the user as remarks, and nobody acts on them.`;

const CHOICE_FORMAT = `End your answer with one JSON object, and write nothing after it:

{"winner": "the letter of one attempt", "reasons": "why it is better than each of the others"}`;

function section(title: string, ...parts: (string | false)[]): string[] {
  const said = parts.filter(Boolean);
  return said.length > 0 ? [[title, ...said].join('\n\n')] : [];
}

function briefSections({ requests, task, messages }: Brief): string[] {
  return [
    ...section('## What the user has asked for', ...requests.map((request) => fenced(request))),
    ...section('## The task', fenced(task)),
    ...section('## Later messages to the author', ...messages.map((message) => fenced(message))),
  ];
}

function testsText({ evidence }: Work): string {
  if (!evidence) return 'No tests were run on it.';
  return `This has passed on it:\n\n${fenced(evidence.commands.join('\n'), 'sh')}${evidence.output && `\n\n${fenced(evidence.output)}`}`;
}

function flagsText({ flags }: Work): string {
  return flags.map((flag) => `- ${flag}`).join('\n');
}

function diffText({ base, commit, diff }: Work, limit: number): string {
  const rest =
    diff.length > limit ? `\n\nThat is only a part. Read all of it with \`git diff ${base} ${commit}\`.` : '';
  return fenced(headAndTail(diff, limit), 'diff') + rest;
}

/** `earlier` are the rounds so far, and `report` is what the author has said since the last of them. */
export function reviewPrompt(brief: Brief, work: Work, earlier: Review[], report: string, isCommand: boolean): string {
  // A command may search its input, and must not find there what an earlier round has complained of.
  if (isCommand) return `${brief.task}\n\n${work.diff}\n`;
  const rounds = earlier.flatMap((review, at) => [
    `The reviewer asked for changes:\n\n${fenced(reviewText(review))}`,
    `The author answered:\n\n${fenced(earlier[at + 1]?.report ?? report)}`,
  ]);
  const firstReport = earlier[0]?.report ?? report;
  return [
    'Review this change. Your folder has the files as they are with it.',
    ...briefSections(brief),
    ...section("## The author's report", firstReport !== '' && fenced(firstReport)),
    ...section('## Earlier rounds', ...rounds),
    ...section('## The tests', testsText(work)),
    ...section('## What Cadre has flagged', flagsText(work)),
    ...section('## The diff', diffText(work, DIFF_BUDGET)),
    ...section('## Your answer', REVIEW_FORMAT),
  ].join('\n\n');
}

/** It names no author and no vendor. */
export function choicePrompt(brief: Brief, attempts: Map<string, Work>, isCommand: boolean): string {
  const limit = isCommand ? Infinity : DIFF_BUDGET / attempts.size;
  const sections = [...attempts].flatMap(([label, work]) =>
    section(
      `## Attempt ${label}`,
      `It is the commit ${work.commit}. ${testsText(work)}`,
      work.flags.length > 0 && `Cadre has flagged this:\n\n${flagsText(work)}`,
      diffText(work, limit),
    ),
  );
  return [
    `Choose the best of these ${attempts.size} attempts at one task. Your folder has the files as they were before any of them.`,
    ...briefSections(brief),
    ...sections,
    ...section('## Your answer', !isCommand && CHOICE_FORMAT),
  ].join('\n\n');
}

export function reminderPrompt(role: 'reviewer' | 'judge', flaw: string): string {
  return `Cadre cannot read your verdict. ${flaw}\n\n${role === 'judge' ? CHOICE_FORMAT : REVIEW_FORMAT}`;
}
