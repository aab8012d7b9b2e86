const fs = require('node:fs');
const { stripVTControlCharacters } = require('node:util');
const { reporters } = require('mocha');

const EXIT_WITHIN_MS = 30_000;
const ENDS_LENGTH = 300;

/** The line of the test, and both ends of the message: Playwright says last what it was waiting for. */
function reasonOf({ message, stack }) {
  const whole = stripVTControlCharacters(String(message)).replace(/\s+/g, ' ').trim();
  const text = whole.length > 2 * ENDS_LENGTH ? `${whole.slice(0, ENDS_LENGTH)} … ${whole.slice(-ENDS_LENGTH)}` : whole;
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
