const fs = require('node:fs');
const { reporters } = require('mocha');

const EXIT_WITHIN_MS = 30_000;

/** Mocha's usual report, with the counts also written to a file for the runner. */
module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once('end', () => {
      fs.writeFileSync(options.reporterOption.counts, JSON.stringify(runner.stats));
      setTimeout(() => {
        console.error(`The tests are over, but left these open: ${process.getActiveResourcesInfo().join(', ')}`);
        process.exit(1);
      }, EXIT_WITHIN_MS).unref();
    });
  }
};
