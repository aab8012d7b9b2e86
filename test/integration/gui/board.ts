import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { serveHttp } from '../../support/plugin-rig';
import { until } from '../../support/until';

const box = (left: number, top: number) =>
  `style="position:absolute;left:${left}px;top:${top}px;width:200px;height:40px"`;

/** Everything is 200 by 40 pixels, at a known place. The page posts what happens to it, in order. */
const PAGE = `<!doctype html><meta charset="utf-8"><title>Board</title><style>div { outline: 1px solid gray }</style>
  <body style="margin:0;height:3000px;width:3000px">
  <form><input aria-label="Word" ${box(0, 0)}></form>
  <div id="card" draggable="true" ${box(0, 100)}>Card</div><div id="bin" ${box(400, 100)}>Bin</div>
  <a href="/other" target="_blank" ${box(0, 200)}>Other</a>
  <button onclick="tell('confirmed ' + confirm('Sure?')); broken()" ${box(0, 300)}>Ask</button>
  <button ${box(0, 400)}>Under</button><div ${box(0, 400)}>Veil</div>
  <button onclick="tell('far')" ${box(0, 2500)}>Far</button>
  <input type="date" aria-label="Day" onchange="tell(this.value)" ${box(0, 500)}>
  <iframe ${box(0, 600)} srcdoc="<button onclick=parent.tell('framed')>Inside</button>"></iframe>
  <script>
    let sent = Promise.resolve();
    const tell = (window.tell = (body) => void (sent = sent.then(() => fetch('/tell', { method: 'POST', body }))));
    for (const type of ['mousedown', 'mouseup', 'dblclick'])
      addEventListener(type, (e) => e.clientX > 600 && tell([type, e.button, e.clientX, e.clientY, e.shiftKey ? 'shift' : ''].join(' ').trim()));
    for (const type of ['keydown', 'keyup']) addEventListener(type, (e) => e.key === 'ArrowLeft' && tell(type));
    addEventListener('contextmenu', (e) => e.preventDefault());
    addEventListener('wheel', (e) => (e.preventDefault(), tell('wheel ' + Math.sign(e.deltaX) + ' ' + Math.sign(e.deltaY))), { passive: false });
    document.forms[0].onsubmit = (e) => (e.preventDefault(), tell('submit ' + e.target[0].value));
    card.ondragstart = (e) => e.dataTransfer.setData('text', 'card');
    bin.ondragover = (e) => e.preventDefault();
    bin.ondrop = (e) => (e.preventDefault(), tell('drop ' + e.dataTransfer.getData('text')), (card.hidden = true), (bin.textContent = "Bin: one card"));
  </script>`;

export async function serveBoard() {
  const told: string[] = [];
  const server = await serveHttp(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://board');
    if (pathname === '/tell') told.push(await text(request));
    if (pathname === '/away') return void response.writeHead(302, { location: searchParams.get('to') }).end();
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end(pathname === '/' ? PAGE : '<title>Other</title><h1>Elsewhere</h1>');
  });
  return {
    ...server,
    /** Waits for as many events, and forgets them. */
    async saw(...expected: string[]) {
      await until(expected.join(), () => told.length >= expected.length, 20_000).catch(() => undefined);
      assert.deepEqual(told.splice(0), expected);
    },
  };
}

export const clickAt = (place: string, button = 0) => [`mousedown ${button} ${place}`, `mouseup ${button} ${place}`];

/** The number that a result's list of elements gives to this line. */
export function numberOf(list: string, line: string): string {
  return new RegExp(`\\[(\\d+)\\] ${line}`).exec(list)?.[1] ?? assert.fail(`No ${line} in:\n${list}`);
}
