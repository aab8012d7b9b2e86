import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { once } from 'node:events';
import { createRepository } from './repository';

/** A repository with the default permissions, whose backend `scripted` declares a sandbox, and whose `loose` does not. */
export function confinedRepository(
  files: Record<string, string> = {},
  settings: Record<string, object> = {},
  name?: string,
) {
  const repository = createRepository(files, {}, name);
  const { backend, stage, env } = repository;
  const configure = (more: Record<string, object> = {}) =>
    repository.configure({
      landing: {},
      backends: { scripted: { ...backend, sandbox: { allowWrite: [stage] } }, loose: backend },
      ...settings,
      ...more,
    });
  configure();
  return {
    ...repository,
    configure,
    /** Writes a file in the user's home folder, and gives its path. */
    inHome(name: string, text: string) {
      const file = path.join(env.HOME, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, text);
      return file;
    },
    /** What a script has saved with `> $STAGE/name`. */
    saved: (name: string) => fs.readFileSync(path.join(stage, name), 'utf8'),
    env: { ...env, STAGE: stage },
  };
}

/** A server on this machine that counts its visitors. */
export async function localServer() {
  const visits: string[] = [];
  const server = http.createServer((request, response) => {
    visits.push(request.url);
    response.end('served');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { visits, port: (server.address() as { port: number }).port };
}

/** Asks the sandbox's proxy for a page of a server on this machine, and writes the status to a file. */
export const visit = (port: number, file: string) =>
  `node -e 'const { port, username, password } = new URL(process.env.HTTP_PROXY); http.get({ host: "127.0.0.1", port, path: "http://127.0.0.1:${port}/${file}", headers: { "proxy-authorization": "Basic " + btoa(decodeURIComponent(username) + ":" + password) } }, (reply) => { console.log(reply.statusCode); process.exit(); })' > ${file}`;
