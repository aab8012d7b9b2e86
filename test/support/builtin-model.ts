import { LLMock, type FixtureResponse } from '@copilotkit/aimock';
import { once } from 'node:events';
import http from 'node:http';
import { text as readText } from 'node:stream/consumers';

/** A reply in whichever wire format was asked for, or a handler that answers by itself. */
export type ModelStep = FixtureResponse | ((response: http.ServerResponse) => void);

const usage = {
  ...{ prompt_tokens: 1000, input_tokens: 1000, promptTokenCount: 1000 },
  ...{ completion_tokens: 50, output_tokens: 50, candidatesTokenCount: 50 },
};

export const says = (content: string, more = {}): ModelStep => ({ content, usage, ...more });
export const calls = (name: string, input: object, more = {}): ModelStep => ({
  toolCalls: [{ name, arguments: JSON.stringify(input) }],
  usage,
  ...more,
});
export const refuses =
  (status: number, message: string, headers = {}): ModelStep =>
  (response) =>
    response.writeHead(status, headers).end(JSON.stringify({ error: { message, type: 'error' } }));

/** A model on loopback that follows a script, and keeps each request as it came. */
export async function startModel() {
  const steps: ModelStep[] = [];
  const requests: { url: string; headers: http.IncomingHttpHeaders; body: string }[] = [];
  const relayed: FixtureResponse[] = [];
  const mock = new LLMock({ port: 0, host: '127.0.0.1', logLevel: 'silent' });
  mock.addFixture({ match: { predicate: () => true }, response: () => relayed.shift() });
  await mock.start();

  const server = http.createServer(async (request, response) => {
    const { url, method, headers } = request;
    if (method === 'GET') return void response.end(JSON.stringify({ data: [{ id: 'tiny' }] }));
    const body = await readText(request);
    requests.push({ url, headers, body });
    const step = steps.shift() ?? says('The script has ended.');
    if (typeof step === 'function') return step(response);
    relayed.push(step);
    const reply = await fetch(mock.url + url, { method, body, headers: { 'content-type': 'application/json' } });
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') }).end(await reply.text());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    script: (...more: ModelStep[]) => void steps.push(...more),
    last: () => requests.at(-1).body,
    async stop() {
      server.close().closeAllConnections();
      await mock.stop();
    },
  };
}
