// Fetches the tools that `npm test` would fetch on first use, so that CI can do it while it installs and lints.
import { agentNode, codeServer, kernelPython } from './setup/conda.mjs';
import { installDependencies } from './setup/dependencies.mjs';
import { hasDisplay } from './setup/editors.mjs';
import { main } from './setup/programs.mjs';

await main(async () => {
  if (!hasDisplay()) await codeServer();
  await agentNode();
  await kernelPython();
  installDependencies('test/agents');
});
