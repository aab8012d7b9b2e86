// npm runs this when it packs Cadre, installs it from git, or installs the packages of a checkout.
import { buildPackage } from './setup/extension.mjs';
import { main } from './setup/programs.mjs';

// Set by the scripts that build afterwards anyway.
if (!process.env.CADRE_BUILDS_LATER) await main(buildPackage);
