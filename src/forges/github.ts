import { Octokit } from '@octokit/core';
import { paginateRest } from '@octokit/plugin-paginate-rest';
import { decodeForDisplay } from '../system/text';
import { ForgeError, ifStatus, isSameName, ownerOf } from './forge';
import type { Check, CheckRun, Comment, Discussion, Forge, Issue, PullRequest, Source, Thread } from './forge';
import type { Fetch } from './http';

const ACTIONS = 'github-actions';
const PAGE = { per_page: 100 };

interface Run {
  id: number | bigint;
  name: string;
  html_url: string | null;
  conclusion: string | null;
  app: { slug?: string } | null;
  output?: Record<'title' | 'summary' | 'text', string | null> & { annotations_count: number };
}

interface Pull {
  number: number;
  html_url: string;
  state: 'open' | 'closed';
  merged: boolean;
  mergeable: boolean | null;
  head: { sha: string };
  base: { ref: string };
}

interface Written {
  id: number | bigint;
  user: { login: string } | null;
  body?: string | null;
  html_url: string;
  author_association?: string;
}

const STATES: Record<string, Check['state']> = {
  ...{ success: 'passed', neutral: 'passed', skipped: 'passed' },
  ...{ failure: 'failed', error: 'failed', timed_out: 'failed', pending: 'pending' },
};

/** GitHub and GitHub Enterprise. */
export class GitHub implements Forge {
  private readonly octokit;
  private readonly repo: { owner: string; repo: string };
  /** How each author of a comment stands to the repository, as GitHub has said beside that comment. */
  private readonly associations = new Map<string, string>();

  constructor(baseUrl: string, repository: string, fetch: Fetch) {
    this.repo = partsOf(repository);
    this.octokit = new (Octokit.plugin(paginateRest))({ baseUrl, userAgent: 'cadre', request: { fetch } });
    // Octokit wraps what its `fetch` throws.
    this.octokit.hook.error('request', (error) => {
      throw error.cause instanceof ForgeError ? error.cause : error;
    });
  }

  async user(): Promise<string> {
    return (await this.octokit.request('GET /user')).data.login;
  }

  async parentOf(): Promise<string | undefined> {
    return (await this.octokit.request('GET /repos/{owner}/{repo}', this.repo)).data.parent?.full_name;
  }

  async mayWrite(username: string): Promise<boolean> {
    const { octokit, repo } = this;
    const asked = await octokit
      .request('GET /repos/{owner}/{repo}/collaborators/{username}/permission', { ...repo, username })
      .catch(ifStatus([403, 404], undefined));
    if (asked) return ['admin', 'write'].includes(asked.data.permission);
    // Only those who may push are told. An organisation's members and collaborators may have read access alone.
    const association = this.associations.get(username);
    if (association !== 'COLLABORATOR') return association === 'OWNER';
    return (await octokit.request('GET /repos/{owner}/{repo}', repo)).data.owner.type === 'User';
  }

  async issue(number: number): Promise<Issue> {
    const where = { ...this.repo, issue_number: number };
    const { data } = await this.octokit.request('GET /repos/{owner}/{repo}/issues/{issue_number}', where);
    const { author, text, url } = this.commentOf('issue', data, data.created_at);
    const comments = await this.conversation(number);
    return { number, url, title: data.title, text, author, isPullRequest: data.pull_request !== undefined, comments };
  }

  async findPull({ repository, branch }: Source): Promise<PullRequest | undefined> {
    const head = `${ownerOf(repository)}:${branch}`;
    const { data } = await this.octokit.request('GET /repos/{owner}/{repo}/pulls', {
      ...this.repo,
      head,
      state: 'all',
    });
    const found = data.find((pull) => pull.head.ref === branch);
    return found && this.pull(found.number);
  }

  async openPull(
    { repository, branch }: Source,
    wish: Record<'base' | 'title' | 'body', string>,
  ): Promise<PullRequest> {
    const { owner, repo } = this.repo;
    const source = partsOf(repository);
    // A fork in the same organisation cannot be told from its parent by its owner.
    const isSibling = isSameName(source.owner, owner) && !isSameName(source.repo, repo);
    const head = { head: `${source.owner}:${branch}`, ...(isSibling && { head_repo: repository }) };
    return pullOf(
      (await this.octokit.request('POST /repos/{owner}/{repo}/pulls', { owner, repo, ...wish, ...head })).data,
    );
  }

  async pull(number: number): Promise<PullRequest> {
    const where = { ...this.repo, pull_number: number };
    return pullOf((await this.octokit.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', where)).data);
  }

  async checks(ref: string): Promise<CheckRun[]> {
    const where = { ...this.repo, ref, ...PAGE };
    const runs =
      (await this.octokit
        .paginate('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', where)
        .catch(ifStatus([403], undefined))) ?? (await this.jobsOf(ref));
    const statuses = await this.octokit.paginate('GET /repos/{owner}/{repo}/commits/{ref}/statuses', where);
    // Statuses come newest first.
    const latest = statuses.filter((status) => statuses.find(({ context }) => context === status.context) === status);
    return [
      ...runs.map((run) => ({
        ...{ id: `run-${run.id}`, name: run.name, url: run.html_url ?? undefined, log: () => this.logOf(run) },
        state: STATES[run.conclusion ?? 'pending'] ?? 'stopped',
      })),
      ...latest.map(({ id, context, state, target_url: url, description }) => ({
        ...{ id: `status-${id}`, name: context, url: url ?? undefined, state: STATES[state] ?? 'stopped' },
        log: () => Promise.resolve(description ?? ''),
      })),
    ];
  }

  async discussion(number: number): Promise<Discussion> {
    const where = { ...this.repo, pull_number: number, ...PAGE };
    const remarks = await this.octokit.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/comments', where);
    const all = await this.octokit.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews', where);
    // The user's own draft of a review is listed too.
    const reviews = all.filter(({ state }) => state !== 'PENDING');
    const comments = [
      ...(await this.conversation(number)),
      ...reviews.flatMap((review) => {
        const isSettled = review.state === 'APPROVED' || review.state === 'DISMISSED';
        return review.body ? { ...this.commentOf('review', review, review.submitted_at), isSettled } : [];
      }),
      ...remarks.flatMap((remark) => {
        const review = reviews.find(({ id }) => id === remark.pull_request_review_id);
        if (!review && remark.pull_request_review_id !== null) return [];
        const thread: Thread = {
          ...{ id: String(remark.in_reply_to_id ?? remark.id), path: remark.path },
          ...{ line: remark.line ?? remark.original_line, side: remark.side === 'LEFT' ? 'old' : 'new' },
        };
        const isSettled = review?.state === 'DISMISSED';
        return { ...this.commentOf('remark', remark, remark.created_at), thread, hunk: remark.diff_hunk, isSettled };
      }),
    ];
    return {
      comments: comments.sort((a, b) => a.at - b.at),
      reviews: reviews.flatMap(({ user, state }) =>
        user && (state === 'APPROVED' || state === 'CHANGES_REQUESTED')
          ? ({ author: user.login, verdict: state === 'APPROVED' ? 'approved' : 'changes-requested' } as const)
          : [],
      ),
    };
  }

  async comment(number: number, body: string): Promise<void> {
    const where = { ...this.repo, issue_number: number };
    await this.octokit.request('POST /repos/{owner}/{repo}/issues/{issue_number}/comments', { ...where, body });
  }

  /** The thread may have been deleted meanwhile. */
  reply(number: number, thread: Thread, body: string): Promise<boolean> {
    const where = { ...this.repo, pull_number: number, comment_id: Number(thread.id) };
    return this.octokit
      .request('POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies', { ...where, body })
      .then(() => true, ifStatus([404, 422], false));
  }

  /** A fine-grained token may be refused the checks, and still read those that GitHub Actions has run. */
  private async jobsOf(commit: string): Promise<Run[]> {
    const { octokit, repo } = this;
    const jobs: Run[] = [];
    for (const { id } of await octokit.paginate('GET /repos/{owner}/{repo}/actions/runs', {
      ...repo,
      head_sha: commit,
      ...PAGE,
    })) {
      const where = { ...repo, run_id: Number(id), ...PAGE };
      const found = await octokit.paginate('GET /repos/{owner}/{repo}/actions/runs/{run_id}/jobs', where);
      jobs.push(...found.map((job) => ({ ...job, app: { slug: ACTIONS } })));
    }
    return jobs;
  }

  private async conversation(number: number): Promise<Comment[]> {
    const where = { ...this.repo, issue_number: number, ...PAGE };
    const comments = await this.octokit.paginate('GET /repos/{owner}/{repo}/issues/{issue_number}/comments', where);
    return comments.map((comment) => this.commentOf('comment', comment, comment.created_at));
  }

  private commentOf(kind: string, { id, user, body, html_url: url, author_association }: Written, at = ''): Comment {
    if (user && author_association !== undefined) this.associations.set(user.login, author_association);
    return { id: `${kind}-${id}`, author: user?.login ?? 'ghost', text: body ?? '', url, at: Date.parse(at) };
  }

  private async logOf({ id, app, output }: Run): Promise<string> {
    const { octokit, repo } = this;
    const notes = !output?.annotations_count
      ? undefined
      : await octokit.request('GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations', {
          ...{ ...repo, check_run_id: id },
        });
    // A job of GitHub Actions has the id of its check run. Its log may have expired, or be closed to this token.
    const job =
      app?.slug === ACTIONS
        ? await octokit
            .request('GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs', { ...repo, job_id: id })
            .catch(ifStatus([403, 404, 410], undefined))
        : undefined;
    const log: unknown = job?.data;
    return [
      ...[output?.title, output?.summary, output?.text],
      ...(notes?.data ?? []).map(
        (note) => `${note.path}:${note.start_line}: ${note.annotation_level ?? ''}: ${note.message ?? ''}`,
      ),
      log instanceof ArrayBuffer ? decodeForDisplay(new Uint8Array(log)) : log,
    ]
      .filter((part) => typeof part === 'string' && part !== '')
      .join('\n');
  }
}

function partsOf(repository: string): { owner: string; repo: string } {
  const [owner = '', repo = ''] = repository.split('/');
  return { owner, repo };
}

function pullOf(pull: Pull): PullRequest {
  const { number, html_url: url, merged, state, head, base, mergeable } = pull;
  return {
    number,
    url,
    state: merged ? 'merged' : state,
    head: head.sha,
    base: base.ref,
    mayConflict: mergeable === false,
  };
}
