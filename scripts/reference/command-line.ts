// The reference's list of subcommands, from the same descriptions as `cadre --help`.
import type { Argument, Command, Option } from 'commander';
import { createProgram } from '../../src/cli/commands';
import { code } from './markdown';

function sentence(text: string): string {
  return `${text[0].toUpperCase()}${text.slice(1)}.`;
}

function item(name: string, { description, argChoices, defaultValue }: Argument | Option): string {
  if (!description) throw new Error(`The command line's ${name} has no description.`);
  return [
    `- ${code(name)}: ${sentence(description)}`,
    argChoices && `Choices: ${argChoices.map(code).join(', ')}.`,
    defaultValue !== undefined && `Default: ${code(defaultValue)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function parameters({ registeredArguments, options }: Command): string {
  return [
    ...registeredArguments.map((argument) => item(argument.name(), argument)),
    ...options.filter(({ hidden }) => !hidden).map((option) => item(option.flags, option)),
  ].join('\n');
}

function sections(command: Command, parent: string): string[] {
  const name = `${parent} ${command.name()}`;
  if (command.commands.length > 0) return command.commands.flatMap((each) => sections(each, name));
  const usage = `${name} ${command.usage().replace('[options]', '').trim()}`.trim();
  return [`### ${code(usage)}`, sentence(command.description()), parameters(command)];
}

export function commandLineSections() {
  const program = createProgram();
  return {
    'global-options': parameters(program),
    subcommands: program.commands.flatMap((command) => sections(command, program.name())).join('\n\n'),
  };
}
