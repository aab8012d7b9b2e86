import assert from 'node:assert/strict';
import zlib from 'node:zlib';
import iconv from 'iconv-lite';
import { McpPlugin } from '../../../src/builtin/plugins/mcp/plugin';
import { closeAll, failsWith, pdfOf, rig, serveHttp } from '../../support/plugin-rig';

const PROSE = 'A slug is the part of an address that names one page, in words that people can read. '.repeat(8);
const GUIDE = `<!doctype html><html><head><title>Slugs</title><script>secret()</script></head><body>
  <nav><a href="/">Home</a></nav>
  <article><h2>Usage</h2><p>${PROSE} See <a href="../api">the API</a>.</p>
  <pre><code class="language-js">slug('A b');</code></pre>
  <table><tr><th>Option</th><th>Default</th></tr><tr><td>lower</td><td>true</td></tr></table></article></body></html>`;

const html = { 'content-type': 'text/html' };
const ROUTES = {
  '/docs/guide': (response) =>
    response.writeHead(200, { ...html, 'content-encoding': 'gzip' }).end(zlib.gzipSync(GUIDE)),
  '/bare': (response) =>
    response
      .writeHead(200, html)
      .end(iconv.encode('<meta charset="shift_jis"><title>題</title><p>日本語', 'shift_jis')),
  '/western': (response) =>
    response.writeHead(200, { 'content-type': 'text/plain; charset=iso-8859-1' }).end(iconv.encode('“5 €”', 'cp1252')),
  '/marked': (response) =>
    response
      .writeHead(200, { 'content-type': 'text/plain; charset=utf-8' })
      .end(iconv.encode('café', 'utf16be', { addBOM: true })),
  '/mislabelled': (response) => response.writeHead(200, { 'content-type': 'text/plain; charset=none' }).end('café'),
  '/manual': (response) =>
    response.writeHead(200, { 'content-type': 'application/octet-stream' }).end(pdfOf('First page', 'Second page')),
  '/torn.pdf': (response) => response.end('%PDF-1.4 and no more'),
  '/zip': (response) => response.writeHead(200, { 'content-type': 'application/zip' }).end('PK\0\0'),
  '/long': (response) => response.end(`${'a'.repeat(200)}the end`),
  '/bomb': (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(zlib.gzipSync(Buffer.alloc(1e6))),
  '/endless': (response) => response.write('more'),
  '/loop': (response) => response.writeHead(302, { location: '/loop' }).end(),
  '/to-file': (response) => response.writeHead(302, { location: 'file:///notes.txt' }).end(),
};

describe('LinkReader', () => {
  let site: Awaited<ReturnType<typeof serveHttp>>;
  beforeEach(async () => {
    site = await serveHttp(({ url }, response) => (ROUTES[url] ?? (() => response.writeHead(404).end()))(response));
  });
  afterEach(closeAll);

  function reader(linkReader = {}) {
    const agent = rig(new McpPlugin({ privateHosts: [site.host], linkReader }));
    return (route: string, more = {}) => agent.call('LinkReader', { url: site.url + route, ...more });
  }

  it('gives a page as Markdown, with its code, tables and absolute links', async () => {
    const { text } = await reader()('/docs/guide');
    assert.match(text, /^# Slugs\n\n## Usage\n\nA slug/);
    assert.ok(text.includes(`[the API](${site.url}/api)`));
    assert.ok(text.includes("```js\nslug('A b');\n```"));
    assert.ok(text.includes('| Option | Default |\n| --- | --- |\n| lower | true |'));
    assert.doesNotMatch(text, /secret|Home/);
  });

  it('reads a page with no body tag in the encoding that it names', async () => {
    assert.equal((await reader()('/bare')).text, '# 題\n\n日本語');
  });

  it('decodes a text as a browser does', async () => {
    const read = reader();
    assert.equal((await read('/western')).text, '“5 €”');
    assert.equal((await read('/marked')).text, 'café');
    assert.equal((await read('/mislabelled')).text, 'café');
  });

  it('gives a PDF as text by page, whatever type it is served as', async () => {
    assert.equal((await reader()('/manual')).text, '## Page 1 of 2\n\nFirst page\n\n## Page 2 of 2\n\nSecond page');
  });

  it('gives a long text in parts, from one download', async () => {
    const read = reader({ maxCharacters: 200 });
    assert.match((await read('/long')).text, /^a{200}\n\n\[7 more characters\. Call LinkReader with offset 200/);
    assert.equal((await read('/long', { offset: 200 })).text, 'the end');
    assert.deepEqual(site.paths, ['/long']);
  });

  it('says why it cannot read a link', async () => {
    const read = reader({ maxBytes: 10_000 });
    failsWith(await read('/nothing'), /HTTP 404 Not Found/);
    failsWith(await read('/torn.pdf'), /could not be read: Invalid PDF/);
    failsWith(await read('/zip'), /it is application\/zip, not a page/);
    failsWith(await read('/bomb'), /larger than 10000 bytes/);
    failsWith(await read('/loop'), /redirects more than 10 times/);
    failsWith(await read('/to-file'), /not an http or https address/);
    failsWith(await reader({ timeoutSeconds: 0.2 })('/endless'), /took more than 0.2 seconds/);
  });

  it('sends nothing to a private address under auto-approve, however it is spelled', async () => {
    const agent = rig(new McpPlugin());
    const port = site.host.split(':')[1];
    for (const host of ['127.0.0.1', 'localhost', '0x7f.1', '2130706433', '[::ffff:127.0.0.1]']) {
      failsWith(
        await agent.call('LinkReader', { url: `http://${host}:${port}/long` }),
        /Permission denied: .* has a loopback address/,
      );
    }
    assert.deepEqual(site.paths, []);
  });

  it('asks again when an allowed host redirects to another private one', async () => {
    const hop = await serveHttp((_request, response) =>
      response.writeHead(302, { location: `${site.url}/long` }).end(),
    );
    const allowed = [`Read ${hop.url}/`];
    const asked: string[] = [];
    const agent = rig(new McpPlugin(), { permission: ({ title }) => (asked.push(title), allowed.includes(title)) });
    failsWith(await agent.call('LinkReader', { url: hop.url }), /^Permission denied/);
    assert.deepEqual(asked, [`Read ${hop.url}/`, `Read ${site.url}/long`]);
    assert.deepEqual(site.paths, []);

    allowed.push(`Read ${site.url}/long`);
    assert.match((await agent.call('LinkReader', { url: hop.url })).text, /^\(Redirected to .*\/long\)\n\na+the end$/);

    const listed = rig(new McpPlugin({ privateHosts: [hop.host] }));
    failsWith(await listed.call('LinkReader', { url: hop.url }), /has a loopback address/);
  });
});
