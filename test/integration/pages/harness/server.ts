import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';

const PAGES = path.resolve(__dirname, '../../../../dist/pages');
const TYPES = { '.js': 'text/javascript', '.css': 'text/css', '.ttf': 'font/ttf' };

const documents = new Map<string, string>();
let origin: Promise<string> | undefined;

const server = http.createServer((request, response) => {
  const name = path.basename(request.url.split('?')[0]);
  const type = TYPES[path.extname(name)];
  // From its cache, Chromium also takes the compiled script.
  if (type) response.writeHead(200, { 'content-type': type, 'cache-control': 'max-age=3600' });
  else response.writeHead(200, { 'content-type': 'text/html' });
  response.end(type ? fs.readFileSync(path.join(PAGES, name)) : documents.get(name));
});

/** Where the files of the built pages are served. */
export function pagesOrigin(): Promise<string> {
  return (origin ??= once(server.listen(0, '127.0.0.1'), 'listening').then(
    () => `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
  ));
}

/** Serves this HTML beside them, and gives its address. */
export async function publish(html: string): Promise<string> {
  const name = `tab-${documents.size}`;
  documents.set(name, html);
  return `${await pagesOrigin()}/${name}`;
}

after(() => void server.close().closeAllConnections());
