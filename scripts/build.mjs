// Builds dist/ from a fresh clone, for F5.
import { installDependencies } from './setup/dependencies.mjs';
import { build } from './setup/extension.mjs';
import { main } from './setup/programs.mjs';

await main(async () => {
  await installDependencies();
  build();
});
