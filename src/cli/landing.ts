import type { Command } from 'commander';

export function addLandingCommands(program: Command): void {
  program.command('land');
}
