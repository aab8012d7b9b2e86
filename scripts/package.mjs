// Writes one .vsix for this platform at the root of the repository.
import { installDependencies } from './setup/dependencies.mjs';
import { build, packageExtension } from './setup/extension.mjs';
import { main } from './setup/programs.mjs';

await main(async () => {
  installDependencies();
  build();
  await packageExtension();
});
