import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { scratchDir } from '../support/scratch';
import { writeFiles } from './sandbox';

export interface Package {
  manifest: { name: string; version: string; bin?: Record<string, string> };
  files: Record<string, string>;
}

/** An npm registry on loopback that has just these packages. */
export async function startRegistry(...packages: Package[]) {
  const answers = new Map<string, string | Buffer>();
  const downloads: string[] = [];
  const server = http.createServer((request, response) => {
    const name = decodeURIComponent(request.url.slice(1));
    if (name.endsWith('.tgz')) downloads.push(name);
    response.writeHead(answers.has(name) ? 200 : 404).end(answers.get(name) ?? '{}');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  for (const { manifest, files } of packages) {
    const { name, version } = manifest;
    const folder = scratchDir();
    writeFiles(path.join(folder, 'package'), { ...files, 'package.json': JSON.stringify(manifest) }, 0o755);
    answers.set(`${name}.tgz`, execFileSync('tar', ['-cz', 'package'], { cwd: folder }));
    const versions = { [version]: { ...manifest, dist: { tarball: `${url}/${name}.tgz` } } };
    answers.set(name, JSON.stringify({ name, 'dist-tags': { latest: version }, versions }));
  }
  return { url, downloads };
}
