import { spawn } from 'node:child_process';
import { buffer } from 'node:stream/consumers';
import type { Reply, Request } from './forge';

/** Answers a request of git's for one of the bare repositories under `root`. */
export async function serveGit(root: string, { method, url, headers, body }: Request): Promise<Reply> {
  const [place, query = ''] = url.split('?');
  const child = spawn('git', ['http-backend'], {
    env: {
      ...{ PATH: '/usr/bin:/bin', GIT_PROJECT_ROOT: root, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: 'somebody' },
      ...{ REQUEST_METHOD: method, PATH_INFO: place, QUERY_STRING: query, CONTENT_TYPE: headers['content-type'] },
      ...{ HTTP_CONTENT_ENCODING: headers['content-encoding'], GIT_PROTOCOL: headers['git-protocol'] as string },
    },
  });
  child.stdin.on('error', () => undefined).end(body);
  const output = await buffer(child.stdout);
  const end = output.indexOf('\r\n\r\n');
  const { Status = '200', ...said } = Object.fromEntries(
    output
      .toString('latin1', 0, end)
      .split('\r\n')
      .map((line) => line.split(': ')),
  );
  return { status: parseInt(Status), headers: said, body: output.subarray(end + 4) };
}
