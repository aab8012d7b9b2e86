// Answers each connection to the socket BENCH_PROBE: a JSON list of a name and arguments comes in, and JSON goes out.
const fs = require('node:fs');
const Module = require('node:module');
const net = require('node:net');
const { monitorEventLoopDelay } = require('node:perf_hooks');
const { setTimeout: sleep } = require('node:timers/promises');
const v8 = require('node:v8');
const vm = require('node:vm');
const vscode = require('vscode');

const loaded = { files: [], ms: 0 };

/** Notes each file of Cadre's that is loaded, and how long they all take to read, compile and run. */
function watchLoading() {
  const { load } = Module.prototype;
  let depth = 0;
  Module.prototype.load = function (file) {
    if (!/[\\/]cadre\.cadre-/.test(file)) return load.call(this, file);
    const began = performance.now();
    loaded.files.push(file);
    depth++;
    try {
      return load.call(this, file);
    } finally {
      if (--depth === 0) loaded.ms += performance.now() - began;
    }
  };
}

const answers = {
  pid: () => process.pid,
  loaded: () => loaded,
  command: (...args) => vscode.commands.executeCommand(...args).then(() => true),
  /** Loading its code and `activate`, by VS Code's own marks. Null until it is active. */
  activation(id) {
    const marks = globalThis.MonacoPerformanceMarks.getMarks();
    const at = (step) => marks.find(({ name }) => name === `code/extHost/${step}/${id}`)?.startTime;
    return (
      at('didLoadExtensionCode') -
      at('willLoadExtensionCode') +
      at('didActivateExtension') -
      at('willActivateExtension')
    );
  },
  /** By how much a 1 ms timer is late, and the share of a core that the process takes. */
  async delay(ms) {
    const histogram = monitorEventLoopDelay({ resolution: 1 });
    const before = process.cpuUsage();
    histogram.enable();
    await sleep(ms);
    histogram.disable();
    const { user, system } = process.cpuUsage(before);
    return { p99: histogram.percentile(99) / 1e6, max: histogram.max / 1e6, cpu: (user + system) / 1000 / ms };
  },
  heap() {
    v8.setFlagsFromString('--expose-gc');
    vm.runInNewContext('gc')();
    return process.memoryUsage().heapUsed / 2 ** 20;
  },
};

exports.activate = () => {
  watchLoading();
  fs.rmSync(process.env.BENCH_PROBE, { force: true });
  const serve = (socket) =>
    socket.once('data', async (request) => {
      const [name, ...args] = JSON.parse(request);
      socket.end(JSON.stringify(await answers[name](...args)));
    });
  net.createServer(serve).listen(process.env.BENCH_PROBE);
};
