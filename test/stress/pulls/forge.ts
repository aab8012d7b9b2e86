import { execFile } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';

/** `owner` has the repository, `dev` runs Cadre, both it and `reviewer` may write, and `outsider` may only read. */
export const PEOPLE = ['owner', 'dev', 'reviewer', 'outsider'] as const;
export type Person = (typeof PEOPLE)[number];

/** A forge that a test has started on loopback, with tokens of its own making. */
export interface TestForge {
  kind: 'github' | 'gitea';
  front: Front;
  tokens: Record<Person, string>;
  /** Files that make it run a check on each pull request. */
  workflow: Record<string, string>;
  /** An empty one. */
  createRepository(name: string): Promise<TestRepository>;
  /** Also fails if a request or a reply was not as the forge's API description says. */
  stop(): Promise<void>;
}

/** What people and the CI do there. */
export interface TestRepository {
  url: string;
  openIssue(as: Person, title: string, text: string): Promise<number>;
  isOpen(issue: number): Promise<boolean>;
  pulls(): Promise<{ number: number; title: string; body: string; head: string; base: string; source: string }[]>;
  /** Ends the check of a commit. With a log, it has failed. */
  check(commit: string, log?: string): Promise<void>;
  comment(as: Person, number: number, text: string): Promise<void>;
  /** A review with one comment on a line. */
  remark(as: Person, number: number, path: string, line: number, text: string): Promise<void>;
  approve(as: Person, number: number): Promise<void>;
  /** `thread` is the same for those in one thread. */
  comments(number: number): Promise<{ author: string; text: string; thread?: string }[]>;
  merge(number: number): Promise<void>;
  setState(number: number, state: 'open' | 'closed'): Promise<void>;
  /** Gives the fork's address. From then on that person may not write to this one. */
  fork(as: Person): Promise<string>;
}

export interface Request {
  method: string;
  url: string;
  headers: http.IncomingHttpHeaders;
  body: Buffer;
}

export interface Reply {
  status: number;
  headers?: http.OutgoingHttpHeaders;
  body?: string | Buffer;
}

/** With `'drop'`, the connection breaks. */
type Fault = (request: Request, pass: () => Promise<Reply>) => Promise<Reply | 'drop'> | Reply | 'drop';

export type Front = Awaited<ReturnType<typeof openFront>>;

/** The address that Cadre is given. It records every request, and a test can put faults between it and the forge. */
export async function openFront(forge: (request: Request) => Promise<Reply>) {
  const front = {
    url: '',
    requests: [] as Request[],
    fault: undefined as Fault | undefined,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
  const server = http.createServer(async (incoming, response) => {
    try {
      const { method = '', url = '', headers } = incoming;
      const request = { method, url, headers, body: await buffer(incoming) };
      front.requests.push(request);
      const reply = await (front.fault ? front.fault(request, () => forge(request)) : forge(request));
      if (reply === 'drop') response.destroy();
      else response.writeHead(reply.status, reply.headers).end(reply.body);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  front.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return front;
}

/** Not synchronous, since the server that git talks to may be in this process. */
export async function gitIn(cwd: string, ...args: string[]) {
  const env = { PATH: '/usr/bin:/bin', HOME: cwd, GIT_TERMINAL_PROMPT: '0' };
  const identity = ['-c', 'user.name=Reviewer', '-c', 'user.email=reviewer@example.invalid'];
  return (await promisify(execFile)('git', [...identity, ...args], { cwd, env })).stdout.trimEnd();
}
