import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { scratchDir } from '../../support/scratch';
import {
  gitIn,
  openFront,
  PEOPLE,
  type Person,
  type Reply,
  type Request,
  type TestForge,
  type TestRepository,
} from './forge';
import { serveGit } from './git-over-http';
import { Description } from './github-description';

const REPO = '/repos/{owner}/{repo}';

export type TestGitHub = Awaited<ReturnType<typeof startGitHub>>;

/**
 * A stand-in for GitHub Enterprise, with real git behind it. Each request and each reply is checked against the API
 * descriptions of both github.com and GitHub Enterprise Server.
 */
export async function startGitHub() {
  const descriptions = [new Description('api.github.com'), new Description('ghes-3.19')];
  const root = scratchDir();
  const tokens = Object.fromEntries(PEOPLE.map((name) => [name, `test-${randomBytes(16).toString('hex')}`])) as Record<
    Person,
    string
  >;
  const repositories = new Map();
  const faults: string[] = [];
  let lastId = 0;

  const logs = new Map<string, string>();
  /** Logs are on another origin, as GitHub's are. */
  const storage = await openFront(async ({ url }) => ({
    status: 200,
    headers: { 'content-type': 'text/plain' },
    body: logs.get(url),
  }));
  const front = await openFront((request) =>
    serve(request).catch((error) => (faults.push(`${request.url}: ${error.stack}`), { status: 500 })),
  );

  function written(repo, as: string, body: string) {
    const role = as === repo.owner ? 'OWNER' : repo.writers.has(as) ? 'COLLABORATOR' : 'NONE';
    const id = ++lastId;
    return { id, body, user: { login: as }, author_association: role, html_url: `${repo.url}#comment-${id}` };
  }
  const now = () => new Date().toISOString();

  async function pullFacts(repo, pull) {
    const source = repositories.get(pull.source);
    if (pull.state === 'open') {
      await gitIn(repo.folder, 'fetch', '-q', source.folder, `+${pull.branch}:refs/pull/${pull.number}/head`).catch(
        () => undefined,
      );
      pull.sha = await gitIn(repo.folder, 'rev-parse', `refs/pull/${pull.number}/head`);
    }
    const mergeable = await gitIn(repo.folder, 'merge-tree', '--write-tree', pull.base, pull.sha).then(
      () => true,
      () => false,
    );
    const { number, title, body, state, merged, sha, branch, base } = pull;
    return {
      number,
      title,
      body,
      state,
      merged,
      mergeable,
      html_url: `${repo.url}/pull/${number}`,
      head: { ref: branch, sha },
      base: { ref: base },
    };
  }

  function addRemark(repo, number: number, as: string, body: string, place: object) {
    const review = { ...written(repo, as, ''), state: 'COMMENTED', submitted_at: now() };
    const remark = { ...written(repo, as, body), ...place, created_at: now(), pull_request_review_id: review.id };
    repo.items[number].reviews.push(review);
    repo.items[number].remarks.push(remark);
    return remark;
  }

  function addComment(repo, number: number, as: string, body: string) {
    const comment = { ...written(repo, as, body), created_at: now() };
    repo.items[number].comments.push(comment);
    return comment;
  }

  const addItem = (repo, item: object) =>
    (repo.items[repo.items.length] = {
      ...item,
      number: repo.items.length,
      state: 'open',
      comments: [],
      reviews: [],
      remarks: [],
    });

  const routes = {
    'GET /user': ({ as }) => [200, { login: as }],
    [`GET ${REPO}`]: ({ repo }) => [
      200,
      { owner: { type: 'User' }, parent: repo.parent && { full_name: repo.parent } },
    ],
    [`GET ${REPO}/collaborators/{username}/permission`]: ({ repo, as, username }) =>
      repo.writers.has(as)
        ? [200, { permission: username === repo.owner ? 'admin' : repo.writers.has(username) ? 'write' : 'read' }]
        : [404, { message: 'Not Found' }],
    [`GET ${REPO}/issues/{issue_number}`]({ repo, issue_number: number }) {
      const { opening, title, branch } = repo.items[number] ?? {};
      if (!title) return [404, { message: 'Not Found' }];
      return [200, { ...opening, title, html_url: `${repo.url}/issues/${number}`, pull_request: branch && {} }];
    },
    [`GET ${REPO}/issues/{issue_number}/comments`]: ({ repo, issue_number: number }) => [
      200,
      repo.items[number].comments,
    ],
    [`POST ${REPO}/issues/{issue_number}/comments`]: ({ repo, as, issue_number: number, body }) => [
      201,
      addComment(repo, number, as, body.body),
    ],
    [`GET ${REPO}/pulls`]: ({ repo, head }) => [
      200,
      repo.items.filter((item) => item.label === head).map(({ number, branch }) => ({ number, head: { ref: branch } })),
    ],
    async [`POST ${REPO}/pulls`]({ repo, body: { head, ...wish } }) {
      const [owner, branch] = head.split(':');
      if (repo.items.some(({ label, state }) => label === head && state === 'open'))
        return [
          422,
          { message: 'Validation Failed', errors: [{ code: 'custom', message: 'A pull request already exists.' }] },
        ];
      return [
        201,
        await pullFacts(
          repo,
          addItem(repo, { ...wish, branch, label: head, source: `${owner}/${repo.name}`, merged: false }),
        ),
      ];
    },
    [`GET ${REPO}/pulls/{pull_number}`]: async ({ repo, pull_number: number }) => [
      200,
      await pullFacts(repo, repo.items[number]),
    ],
    [`GET ${REPO}/pulls/{pull_number}/reviews`]: ({ repo, pull_number: number }) => [200, repo.items[number].reviews],
    [`GET ${REPO}/pulls/{pull_number}/comments`]: ({ repo, pull_number: number }) => [200, repo.items[number].remarks],
    [`POST ${REPO}/pulls/{pull_number}/comments/{comment_id}/replies`]({
      repo,
      as,
      pull_number: number,
      comment_id,
      body,
    }) {
      const first = repo.items[number].remarks.find(
        ({ id, in_reply_to_id }) => id === Number(comment_id) && !in_reply_to_id,
      );
      if (!first) return [404, { message: 'Not Found' }];
      return [
        201,
        addRemark(repo, number, as, body.body, { path: first.path, line: first.line, in_reply_to_id: first.id }),
      ];
    },
    [`GET ${REPO}/commits/{ref}/check-runs`]: ({ repo, ref }) => [
      200,
      repo.runs.filter(({ head_sha }) => head_sha === ref),
      'check_runs',
    ],
    [`GET ${REPO}/actions/runs`]: ({ repo, head_sha: commit }) => [
      200,
      repo.runs.flatMap(({ id, head_sha }) => (head_sha === commit ? { id } : [])),
      'workflow_runs',
    ],
    [`GET ${REPO}/actions/runs/{run_id}/jobs`]: ({ repo, run_id }) => [
      200,
      repo.runs.flatMap(({ id, name, conclusion }) => (id === Number(run_id) ? { id, name, conclusion } : [])),
      'jobs',
    ],
    [`GET ${REPO}/commits/{ref}/statuses`]: ({ repo, ref }) => [200, repo.statuses[ref] ?? []],
    [`GET ${REPO}/check-runs/{check_run_id}/annotations`]: () => [
      200,
      [{ path: '.github', start_line: 1, annotation_level: 'failure', message: 'Process completed with exit code 1.' }],
    ],
    [`GET ${REPO}/actions/jobs/{job_id}/logs`]: ({ job_id }) => [302, `${storage.url}/${job_id}`],
  };

  async function serve(request: Request): Promise<Reply> {
    const url = new URL(request.url, front.url);
    const [scheme, credential = ''] = (request.headers.authorization ?? '').split(' ');
    const token = scheme === 'Basic' ? atob(credential).split(':')[1] : credential;
    const as = PEOPLE.find((name) => tokens[name] === token);
    if (!as) return { status: 401, headers: { 'www-authenticate': 'Basic' }, body: '{"message":"Bad credentials"}' };
    if (!url.pathname.startsWith('/api/v3/')) {
      const mayWrite = repositories.get(/^\/(.+?)\.git\//.exec(url.pathname)[1]).writers.has(as);
      return request.url.includes('git-receive-pack') && !mayWrite ? { status: 403 } : serveGit(root, request);
    }

    const asked = `${request.method} ${url.pathname.slice('/api/v3'.length)}`;
    const matchOf = (route: string) => new RegExp(`^${route.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`).exec(asked);
    const route = Object.keys(routes).find(matchOf);
    assert.ok(route, `The stand-in has no ${asked}.`);
    const parameters = { ...matchOf(route).groups, ...Object.fromEntries(url.searchParams) };
    const body = request.body.length > 0 ? JSON.parse(request.body.toString()) : undefined;
    const note = (found: string[]) => faults.push(...found.map((fault) => `${asked}: ${fault}`));
    for (const description of descriptions) note(description.faultsOfRequest(route, parameters, body));

    const repo = repositories.get(`${parameters.owner}/${parameters.repo}`);
    const [status, whole, listName] = await routes[route]({ ...parameters, repo, as, body });
    const headers = { 'content-type': 'application/json; charset=utf-8' };
    let facts = whole;
    if (Array.isArray(whole)) {
      const [page, size] = [Number(parameters.page ?? 1), Math.min(Number(parameters.per_page ?? 30), 100)];
      url.searchParams.set('page', String(page + 1));
      if (whole.length > page * size) headers['link'] = `<${url}>; rel="next"`;
      facts = whole.slice((page - 1) * size, page * size);
      if (listName) facts = { total_count: whole.length, [listName]: facts };
    }
    const replies = descriptions.map((description) => description.reply(route, status, facts));
    note(replies.flatMap((reply) => reply.faults));
    if (status === 302) return { status, headers: { location: whole } };
    const text = JSON.stringify(replies[0].body);
    // As GitHub's, it stands for the body alone, and not for the link to the next page.
    const etag = `"${createHash('sha256').update(text).digest('hex')}"`;
    return {
      status: request.headers['if-none-match'] === etag ? 304 : status,
      headers: { ...headers, etag },
      body: text,
    };
  }

  function register(owner: string, name: string, writers: string[], parent?: string) {
    const [url, folder] = [`${front.url}/${owner}/${name}`, path.join(root, owner, `${name}.git`)];
    const repo = {
      owner,
      name,
      url,
      folder,
      parent,
      writers: new Set(writers),
      items: new Array(1),
      runs: [],
      statuses: {},
    };
    repositories.set(`${owner}/${name}`, repo);
    fs.mkdirSync(folder, { recursive: true });
    return repo;
  }

  async function createRepository(name: string) {
    const repo = register('owner', name, ['owner', 'dev', 'reviewer']);
    await gitIn(repo.folder, 'init', '-q', '--bare', '-b', 'main');
    const actions: TestRepository = {
      url: repo.url,
      openIssue: async (as, title, text) =>
        addItem(repo, { title, opening: { ...written(repo, as, text), created_at: now() } }).number,
      isOpen: async (issue) => repo.items[issue].state === 'open',
      pulls: () =>
        Promise.all(
          repo.items
            .filter(({ branch }) => branch)
            .map(async (pull) => {
              const { number, title, body, head } = await pullFacts(repo, pull);
              return { number, title, body, head: head.sha, base: pull.base, source: pull.source };
            }),
        ),
      async check(commit, log) {
        const id = ++lastId;
        const lines = [...(log ?? '').split('\n'), '##[error]Process completed with exit code 1.', 'Post job cleanup.'];
        logs.set(`/${id}`, lines.map((line) => `2030-01-01T00:00:00.0000000Z ${line}`).join('\r\n'));
        repo.runs.push({
          ...{
            id,
            name: 'lint',
            head_sha: commit,
            status: 'completed',
            conclusion: log === undefined ? 'success' : 'failure',
          },
          ...{ html_url: `${repo.url}/runs/${id}`, app: { slug: 'github-actions' }, output: { annotations_count: 1 } },
        });
      },
      comment: async (as, number, text) => void addComment(repo, number, as, text),
      remark: async (as, number, file, line, text) =>
        void addRemark(repo, number, as, text, { path: file, line, side: 'RIGHT' }),
      approve: async (as, number) =>
        void repo.items[number].reviews.push({
          ...written(repo, as, 'Fine by me.'),
          state: 'APPROVED',
          submitted_at: now(),
        }),
      comments: async (number) =>
        [...repo.items[number].comments, ...repo.items[number].remarks].map(
          ({ id, user, body, path: file, in_reply_to_id }) => ({
            ...{ author: user.login, text: body, thread: file && String(in_reply_to_id ?? id) },
          }),
        ),
      async merge(number) {
        const pull = repo.items[number];
        await pullFacts(repo, pull);
        const messages = await gitIn(repo.folder, 'log', '--format=%B', `${pull.base}..${pull.sha}`);
        const tree = await gitIn(repo.folder, 'merge-tree', '--write-tree', pull.base, pull.sha);
        const commit = await gitIn(repo.folder, 'commit-tree', tree, '-p', pull.base, '-m', pull.title);
        await gitIn(repo.folder, 'update-ref', `refs/heads/${pull.base}`, commit);
        Object.assign(pull, { state: 'closed', merged: true });
        for (const [, issue] of `${pull.body}\n${messages}`.matchAll(
          /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)/gi,
        ))
          repo.items[issue].state = 'closed';
      },
      setState: async (number, state) => void (repo.items[number].state = state),
      async fork(as) {
        repo.writers.delete(as);
        const fork = register(as, name, [as], `owner/${name}`);
        await gitIn(fork.folder, 'clone', '-q', '--bare', repo.folder, '.');
        return fork.url;
      },
    };
    return { ...actions, state: repo };
  }

  return {
    ...{ kind: 'github' as const, front, storage, tokens, workflow: {}, createRepository },
    async stop() {
      await Promise.all([front.close(), storage.close()]);
      assert.deepEqual([...new Set(faults)], []);
    },
  } satisfies TestForge & { storage: unknown };
}
