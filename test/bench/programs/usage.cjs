// Preloaded into a measured process, to write down at its exit what it has used.
const file = process.env.BENCH_USAGE;
delete process.env.BENCH_USAGE;
process.on('exit', () => {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  const usage = { cpu: (userCPUTime + systemCPUTime) / 1000, peak: maxRSS / 1024 };
  if (file) require('node:fs').writeFileSync(file, JSON.stringify(usage));
});
