const fs = require('node:fs');
const { stripVTControlCharacters } = require('node:util');
const { reporters } = require('mocha');

const EXIT_WITHIN_MS = 30_000;
const REASON_LENGTH = 300;

/** The start of the message, and the line of the test. It is short enough for the list that ends a run. */
function reasonOf({ message, stack }) {
  const text = stripVTControlCharacters(String(message)).replace(/\s+/g, ' ').trim().slice(0, REASON_LENGTH);
  const place = String(stack)
    .match(/[\w-]+\.test\.ts:\d+/g)
    ?.at(-1);
  return place ? `${place}: ${text}` : text;
}

/** Mocha's usual report, with the results also written to a file for the runner. */
module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once('end', () => {
      const failed = this.failures.map((test) => ({ title: test.fullTitle(), reason: reasonOf(test.err) }));
      fs.writeFileSync(options.reporterOption.results, JSON.stringify({ passed: runner.stats.passes, failed }));
      setTimeout(() => {
        console.error(`The tests are over, but left these open: ${process.getActiveResourcesInfo().join(', ')}`);
        process.exit(1);
      }, EXIT_WITHIN_MS).unref();
    });
  }
};
