// Writes a .vsix at the root of the repository: for this platform, or for each `--target`.
import { installDependencies } from './setup/dependencies.mjs';
import { build, OWN_TARGET, packageExtension, TARGETS } from './setup/extension.mjs';
import { main, readArguments, SetupError } from './setup/programs.mjs';

const USAGE = 'npm run package -- [--target TARGET | all]... [--base-url HTTPS_URL]';

await main(async () => {
  const options = { target: { type: 'string', multiple: true, default: [OWN_TARGET] }, 'base-url': { type: 'string' } };
  const { target, 'base-url': baseUrl } = readArguments({ options }, USAGE).values;
  if (baseUrl !== undefined && !(baseUrl.startsWith('https://') && URL.canParse(baseUrl)))
    throw new SetupError(`"${baseUrl}" is no https:// address.\nUsage: ${USAGE}`);
  await installDependencies();
  build();
  await packageExtension({ targets: target.includes('all') ? TARGETS : target, baseUrl });
});
