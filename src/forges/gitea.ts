import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { parseJson } from '../system/json';
import { ForgeError, ifStatus, isSameName, ownerOf } from './forge';
import type { Check, CheckRun, Comment, Discussion, Forge, Issue, PullRequest, Source, Thread } from './forge';
import type { Fetch } from './http';

/** A server may allow fewer. */
const PAGE_SIZE = 50;
/** The clocks of this machine and of the forge may differ. */
const CLOCK_MARGIN_MS = 86_400_000;
const BRANCH_PAUSES_MS = [0, 500, 1000, 2000, 4000];

const id = z.number();
const user = z.object({ id, login: z.string() });
const written = z.object({ id, user: user.nullable(), body: z.string(), html_url: z.string() });
const comment = written.extend({ created_at: z.string() });
const issue = comment.extend({ title: z.string(), pull_request: z.object({}).nullish() });
const review = written.extend({
  ...{ state: z.string(), submitted_at: z.string(), comments_count: z.number() },
  ...{ dismissed: z.boolean(), official: z.boolean() },
});
const remark = comment.extend({
  ...{ path: z.string(), position: z.number(), original_position: z.number() },
  ...{ diff_hunk: z.string(), resolver: user.nullable() },
});
const side = z.object({
  ref: z.string(),
  label: z.string(),
  sha: z.string(),
  repo: z.object({ full_name: z.string() }).nullable(),
});
const pull = z.object({
  ...{ id, number: z.number(), html_url: z.string(), state: z.enum(['open', 'closed']), created_at: z.string() },
  ...{ merged: z.boolean(), mergeable: z.boolean(), head: side, base: side },
});
const status = z.object({
  id,
  context: z.string(),
  status: z.string(),
  target_url: z.string(),
  description: z.string(),
});
const repo = z.object({ parent: z.object({ full_name: z.string() }).nullish() });
const jobs = z.object({ jobs: z.array(z.object({ id, html_url: z.string() })) });

const STATES: Record<string, Check['state']> = {
  ...{ success: 'passed', warning: 'passed', skipped: 'passed' },
  ...{ failure: 'failed', error: 'failed', pending: 'pending' },
};

/** Gitea and Forgejo. */
export class Gitea implements Forge {
  private readonly root: string;
  /** Those whose approval or refusal counts, which takes write access. */
  private readonly official = new Set<string>();

  constructor(
    private readonly api: string,
    private readonly repository: string,
    private readonly fetch: Fetch,
  ) {
    this.root = `/repos/${repository}`;
  }

  async user(): Promise<string> {
    return (await this.call('/user', user)).login;
  }

  async parentOf(): Promise<string | undefined> {
    return (await this.call(this.root, repo)).parent?.full_name;
  }

  async mayWrite(login: string): Promise<boolean> {
    const { root } = this;
    const path = `${root}/collaborators/${encodeURIComponent(login)}/permission`;
    const asked = await this.call(path, z.object({ permission: z.string() })).catch(ifStatus([403, 404], undefined));
    if (asked) return ['owner', 'admin', 'write'].includes(asked.permission);
    // Only a repository's administrators are told. Its assignees are its writers, and the teams that can read its pull requests.
    if (!(await this.call(`${root}/assignees`, z.array(user))).some((each) => isSameName(each.login, login)))
      return false;
    if (this.official.has(login)) return true;
    const team = z.object({ id, units_map: z.record(z.string(), z.string()).nullable() });
    // A person's repository has no teams, and answers 405.
    const teams = await this.call(`${root}/teams`, z.array(team))
      .catch(ifStatus([405], []))
      .catch(ifStatus([403, 404], undefined));
    if (!teams) return false;
    let mayOnlyRead = false;
    for (const { id: each, units_map: units } of teams) {
      // The members of a team that the user is not in may be hidden.
      const members = await this.pages(`/teams/${each}/members`, user).catch(ifStatus([403, 404], undefined));
      const isMember = members?.some((member) => isSameName(member.login, login));
      if (!/write|admin|owner/.test(units?.['repo.code'] ?? '')) mayOnlyRead ||= isMember ?? true;
      else if (isMember) return true;
    }
    return !mayOnlyRead;
  }

  async issue(number: number): Promise<Issue> {
    const found = await this.call(`${this.root}/issues/${number}`, issue);
    const { author, text, url } = commentOf('issue', found, found.created_at);
    const comments = await this.conversation(number);
    return { number, url, title: found.title, text, author, isPullRequest: Boolean(found.pull_request), comments };
  }

  async findPull({ repository, branch }: Source, since: number): Promise<PullRequest | undefined> {
    // They come newest first. Once its branch is deleted, only the label names it.
    const isOld = ({ created_at: at }: z.infer<typeof pull>): boolean => Date.parse(at) < since - CLOCK_MARGIN_MS;
    const found = (await this.pages(`${this.root}/pulls?state=all`, pull, isOld)).find(
      ({ head }) => [head.ref, head.label].includes(branch) && isSameName(head.repo?.full_name, repository),
    );
    return found && pullOf(found);
  }

  async openPull(
    { repository, branch }: Source,
    wish: Record<'base' | 'title' | 'body', string>,
  ): Promise<PullRequest> {
    const head = isSameName(repository, this.repository) ? branch : `${ownerOf(repository)}:${branch}`;
    // Gitea learns of a new branch from a queue, a moment after the push has ended.
    for (const pause of BRANCH_PAUSES_MS) {
      await sleep(pause);
      const opened = await this.call(`${this.root}/pulls`, pull, { ...wish, head }).catch(ifStatus([404], undefined));
      if (opened) return pullOf(opened);
    }
    throw new ForgeError(`Gitea does not find ${head}, or ${this.repository} takes no pull requests from you.`, {
      retryAt: 0,
    });
  }

  async pull(number: number): Promise<PullRequest> {
    return pullOf(await this.call(`${this.root}/pulls/${number}`, pull));
  }

  async checks(commit: string): Promise<CheckRun[]> {
    const all = await this.pages(`${this.root}/commits/${commit}/statuses`, status);
    const latest = new Map(all.sort((a, b) => a.id - b.id).map((each) => [each.context, each]));
    return [...latest.values()].map(({ id: run, context: name, status: state, target_url: link, description }) => {
      // Gitea Actions gives a path, and calls a job that was cancelled a failure.
      const url = link === '' ? undefined : URL.parse(link, this.api)?.href;
      const log = async (): Promise<string> => `${description}\n${await this.jobLog(url)}`;
      return {
        id: `${commit}-${run}`,
        name,
        url,
        log,
        state: (description !== 'Has been cancelled' && STATES[state]) || 'stopped',
      };
    });
  }

  async discussion(number: number): Promise<Discussion> {
    const reviews = (await this.reviews(number)).filter(
      ({ state }) => state !== 'PENDING' && state !== 'REQUEST_REVIEW',
    );
    const comments = await this.conversation(number);
    for (const each of reviews) {
      const { id: reviewId, body, state, user: author, official, submitted_at: at } = each;
      // Gitea also dismisses a review when its author writes the next, which does not settle the comments on its lines.
      if (body !== '')
        comments.push({ ...commentOf('review', each, at), isSettled: state === 'APPROVED' || each.dismissed });
      if (author && official) this.official.add(author.login);
      const path = `${this.root}/pulls/${number}/reviews/${reviewId}/comments`;
      if (each.comments_count > 0) comments.push(...(await this.call(path, z.array(remark))).map(remarkOf));
    }
    return {
      comments: comments.sort((a, b) => a.at - b.at),
      reviews: reviews.flatMap(({ user: author, state, dismissed }) =>
        author && !dismissed && (state === 'APPROVED' || state === 'REQUEST_CHANGES')
          ? ({ author: author.login, verdict: state === 'APPROVED' ? 'approved' : 'changes-requested' } as const)
          : [],
      ),
    };
  }

  async comment(number: number, body: string): Promise<void> {
    await this.call(`${this.root}/issues/${number}/comments`, comment, { body });
  }

  /** Gitea has no call for a reply. Its threads are the comments on one line, and only a review can add to those. */
  async reply(number: number, thread: Thread, body: string): Promise<boolean> {
    if (await this.hasDraft(number)) return false;
    const comments = [{ body, path: thread.path, [`${thread.side}_position`]: thread.line }];
    return this.call(`${this.root}/pulls/${number}/reviews`, review, { event: 'COMMENT', comments }).then(
      () => true,
      ifStatus([422], false),
    );
  }

  /** A new review would take in the one that the user is still writing, and publish it. */
  private async hasDraft(number: number): Promise<boolean> {
    const drafts = (await this.reviews(number)).filter(({ state }) => state === 'PENDING');
    const login = drafts.length > 0 ? await this.user() : undefined;
    return drafts.some((draft) => isSameName(draft.user?.login, login));
  }

  private reviews(number: number): Promise<z.infer<typeof review>[]> {
    return this.pages(`${this.root}/pulls/${number}/reviews`, review);
  }

  private async conversation(number: number): Promise<Comment[]> {
    const comments = await this.pages(`${this.root}/issues/${number}/comments`, comment);
    return comments.map((each) => commentOf('comment', each, each.created_at));
  }

  /**
   * Of a job of Gitea Actions. Gitea 1.25 gives a token the page's log only in a public repository, and the list of jobs
   * only if the user owns the repository. Empty where neither holds.
   */
  private async jobLog(link: string | undefined): Promise<string> {
    const place = /\/actions\/runs\/\d+\/jobs\/\d+$/.exec(link ?? '')?.[0];
    if (place === undefined) return '';
    const page = `${this.api.replace(/\/api\/v1$/, '')}/${this.repository}${place}/logs`;
    const shown = await this.fetch(page).catch(ifStatus([403, 404], undefined));
    if (shown?.headers.get('content-type')?.startsWith('text/plain')) return shown.text();
    for (let at = 1; ; at++) {
      const path = `${this.root}/actions/jobs?status=failure&limit=${PAGE_SIZE}&page=${at}`;
      const found = await this.call(path, jobs).catch(ifStatus([403, 404], undefined));
      if (!found?.jobs.length) return '';
      const job = found.jobs.find(({ html_url: url }) => url.endsWith(place));
      const log = job && `${this.api}${this.root}/actions/jobs/${job.id}/logs`;
      if (log) return this.fetch(log).then((response) => response.text(), ifStatus([404], ''));
    }
  }

  /** Some lists have no links to their pages, and some come whole whichever page is asked for. */
  private async pages<T extends { id: number }>(
    path: string,
    item: z.ZodType<T>,
    isLast?: (item: T) => boolean,
  ): Promise<T[]> {
    const found = new Map<number, T>();
    for (let page = 1; ; page++) {
      const url = `${this.api}${path}${path.includes('?') ? '&' : '?'}limit=${PAGE_SIZE}&page=${page}`;
      const response = await this.fetch(url);
      const items = (await this.read(response, z.array(item).nullable())) ?? [];
      const before = found.size;
      for (const each of items) found.set(each.id, each);
      const total = Number(response.headers.get('x-total-count') ?? Infinity);
      if (found.size === before || found.size >= total || (isLast && items.some(isLast))) return [...found.values()];
    }
  }

  private async call<T>(path: string, reply: z.ZodType<T>, body?: object): Promise<T> {
    const init = body && {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    };
    return this.read(await this.fetch(this.api + path, init), reply);
  }

  private async read<T>(response: Response, reply: z.ZodType<T>): Promise<T> {
    const parsed = reply.safeParse(parseJson(await response.text()));
    if (parsed.success) return parsed.data;
    throw new ForgeError(`${this.api} does not answer as Gitea does. Check forge.kind and forge.url.`, {
      retryAt: 0,
      needsUser: true,
    });
  }
}

function commentOf(
  kind: string,
  { id: number, user: author, body, html_url: url }: z.infer<typeof written>,
  at: string,
): Comment {
  return { id: `${kind}-${number}`, author: author?.login ?? 'ghost', text: body, url, at: Date.parse(at) };
}

function remarkOf(found: z.infer<typeof remark>): Comment {
  const { path, position, original_position: old, diff_hunk: hunk, resolver } = found;
  const place = position > 0 ? ({ side: 'new', line: position } as const) : ({ side: 'old', line: old } as const);
  const thread = { id: `${path}:${place.side}:${place.line}`, path, ...place };
  return { ...commentOf('remark', found, found.created_at), thread, hunk, isSettled: resolver !== null };
}

function pullOf({ number, html_url: url, merged, state, head, base, mergeable }: z.infer<typeof pull>): PullRequest {
  return { number, url, state: merged ? 'merged' : state, head: head.sha, base: base.ref, mayConflict: !mergeable };
}
