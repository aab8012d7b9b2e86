import { z } from 'zod';
import { Refusal } from '../operations/refusal';

/** A forge. `url` has no slash at its end. */
export const siteSchema = z.object({ kind: z.enum(['github', 'gitea']), url: z.string() });
export type Site = z.infer<typeof siteSchema>;

export const checkSchema = z.object({
  /** It differs each time that the check is run. */
  id: z.string(),
  name: z.string(),
  /** `stopped`: it was cancelled or waits for a person, so it says nothing about the code. */
  state: z.enum(['pending', 'passed', 'failed', 'stopped']),
  url: z.string().optional(),
});
export type Check = z.infer<typeof checkSchema>;

export interface CheckRun extends Check {
  /** All that the forge has on why it failed. Cadre follows no link to another service. */
  log(): Promise<string>;
}

/** Where on the diff a comment stands, and so where its reply goes. */
export const threadSchema = z.object({
  id: z.string(),
  path: z.string(),
  line: z.int().optional(),
  side: z.enum(['old', 'new']),
});
export type Thread = z.infer<typeof threadSchema>;

export interface Comment {
  id: string;
  author: string;
  text: string;
  url: string;
  /** Epoch milliseconds. */
  at: number;
  /** Absent for a comment on the whole pull request. */
  thread?: Thread;
  /** The part of the diff that it is about. */
  hunk?: string;
  /** It is resolved, or it comes with an approval or a dismissed review, so it asks for nothing. */
  isSettled?: boolean;
}

export const reviewSchema = z.object({ author: z.string(), verdict: z.enum(['approved', 'changes-requested']) });
export type Review = z.infer<typeof reviewSchema>;

export interface Discussion {
  /** Oldest first. */
  comments: Comment[];
  /** Oldest first. */
  reviews: Review[];
}

export interface Issue {
  number: number;
  url: string;
  title: string;
  text: string;
  author: string;
  isPullRequest: boolean;
  comments: Comment[];
}

export interface PullRequest {
  number: number;
  url: string;
  state: 'open' | 'merged' | 'closed';
  /** The commit at the tip of its branch. */
  head: string;
  /** The branch that it is for. */
  base: string;
  /** The forge cannot merge it. Gitea also says so of a draft, so only git can tell. */
  mayConflict: boolean;
}

/** The branch that a pull request comes from, and its repository as `owner/name`. */
export interface Source {
  repository: string;
  branch: string;
}

/** One repository on a forge, as the user who is signed in sees it. */
export interface Forge {
  user(): Promise<string>;
  /** The repository that it is a fork of. */
  parentOf(): Promise<string | undefined>;
  /** False where the forge does not say. */
  mayWrite(login: string): Promise<boolean>;
  issue(number: number): Promise<Issue>;
  /** In any state, if it was opened after `since`. */
  findPull(source: Source, since: number): Promise<PullRequest | undefined>;
  openPull(source: Source, wish: { base: string; title: string; body: string }): Promise<PullRequest>;
  pull(number: number): Promise<PullRequest>;
  /** The latest run of each. */
  checks(commit: string): Promise<CheckRun[]>;
  discussion(number: number): Promise<Discussion>;
  comment(number: number, body: string): Promise<void>;
  /** Says whether it could go into that thread. */
  reply(number: number, thread: Thread, body: string): Promise<boolean>;
}

/** A failure of a forge or a remote. The message is for the user. */
export class ForgeError extends Refusal {
  /**
   * `retryAt`: it is worth trying again, though not before that time. `needsUser`: that works only once the user has done
   * something, which with `lacksSignIn` is signing in to GitHub. `status` is that of the HTTP reply.
   */
  constructor(
    message: string,
    readonly facts: { retryAt?: number; needsUser?: boolean; lacksSignIn?: boolean; status?: number } = {},
  ) {
    super(message);
  }
}

/** For a `catch`: a reply with one of these statuses gives `value`. A rate limit has no status. */
export function ifStatus<T>(statuses: number[], value: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof ForgeError && statuses.includes(error.facts.status ?? 0)) return value;
    throw error;
  };
}

/** Forges ignore letter case in the names of people and repositories. */
export function isSameName(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && a.toLowerCase() === b?.toLowerCase();
}

export function ownerOf(repository: string): string {
  return repository.split('/', 1)[0] ?? '';
}
