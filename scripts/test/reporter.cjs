const fs = require('node:fs');
const { reporters } = require('mocha');

const EXIT_WITHIN_MS = 30_000;

/** Mocha's usual report, with the results also written to a file for the runner. */
module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once('end', () => {
      const failed = this.failures.map((test) => test.fullTitle());
      fs.writeFileSync(options.reporterOption.results, JSON.stringify({ passed: runner.stats.passes, failed }));
      setTimeout(() => {
        console.error(`The tests are over, but left these open: ${process.getActiveResourcesInfo().join(', ')}`);
        process.exit(1);
      }, EXIT_WITHIN_MS).unref();
    });
  }
};
