import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import type { AgentOptions } from '../../src/builtin/composable-agent';
import type { AgentPlugin } from '../../src/builtin/plugin';
import type { ToolResult } from '../../src/builtin/tool';
import { scripted } from '../unit/agent/script';

export type Call = [name: string, input: object];

const open: (() => unknown)[] = [];

export function closeLater(close: () => unknown): void {
  open.push(close);
}

/** Ends the agents and servers that were started, newest first. */
export async function closeAll(): Promise<void> {
  for (const close of open.splice(0).reverse()) await close();
}

/** An agent with one plugin, whose model makes the calls that it is handed. */
export function rig(plugin: AgentPlugin, options: Partial<AgentOptions> = {}) {
  const replies: Call[][] = [];
  const made = scripted(() => replies.shift() ?? 'Done.', {
    plugins: [plugin],
    env: { AIO_SANDBOX_URL: '' },
    ...options,
  });
  closeLater(() => made.agent.dispose());

  /** One prompt, with a reply for each call. */
  async function calls(...steps: Call[]): Promise<ToolResult[]> {
    replies.splice(0, Infinity, ...steps.map((step) => [step]));
    return (await made.agent.run('Go on.')).toolCalls.map(({ result }) => result);
  }
  return {
    ...made,
    replies,
    calls,
    call: async (name: string, input: object = {}) => (await calls([name, input]))[0],
    /** As `calls`, and each must succeed. */
    async does(...steps: Call[]) {
      const results = await calls(...steps);
      assert.deepEqual(
        results.filter(({ isError }) => isError).map(({ text }) => text),
        [],
      );
      assert.equal(results.length, steps.length);
      return results;
    },
    /** The tools that the model is offered in a new prompt. */
    async tools(): Promise<string[]> {
      await calls();
      return made.requests.at(-1).tools.map(({ name }) => name);
    },
  };
}

export function failsWith(result: ToolResult, pattern: RegExp): void {
  assert.match(result.text, pattern);
  assert.equal(result.isError, true);
}

/** A server on loopback that keeps the path of each request. */
export async function serveHttp(handler: http.RequestListener) {
  const paths: string[] = [];
  const server = http.createServer((request, response) => {
    paths.push(request.url);
    handler(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  closeLater(stop);
  const host = `127.0.0.1:${server.address().port}`;
  return { server, host, url: `http://${host}`, paths, stop };
}

export async function freePort(): Promise<number> {
  const { server, stop } = await serveHttp(() => undefined);
  const { port } = server.address();
  stop();
  return port;
}

/** A PDF with one line on each page. */
export function pdfOf(...pages: string[]): Buffer {
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, n) => `${4 + 2 * n} 0 R`).join(' ')}] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
    ...pages.flatMap((line, n) => {
      const drawing = `BT /F 12 Tf 72 720 Td (${line}) Tj ET`;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >> /Contents ${5 + 2 * n} 0 R >>`,
        `<< /Length ${drawing.length} >>\nstream\n${drawing}\nendstream`,
      ];
    }),
  ];
  let body = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [n, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, '0')} 00000 n \n`;
    body += `${n + 1} 0 obj\n${object}\nendobj\n`;
  }
  return Buffer.from(
    `${body}${table}trailer << /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF`,
  );
}
