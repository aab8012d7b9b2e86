import { parse, TomlError } from 'smol-toml';
import { z } from 'zod';

const table = <T extends z.ZodType>(value: T) => z.record(z.string(), value).catch({});
const groupEntry = z.union([z.string(), z.object({ 'include-group': z.string() })]);

const pyproject = z.object({
  'build-system': z.unknown().optional(),
  project: z
    .object({ dependencies: z.array(z.string()).catch([]), 'optional-dependencies': table(z.array(z.string())) })
    .optional()
    .catch(undefined),
  'dependency-groups': table(z.array(groupEntry)),
  tool: z
    .object({
      poetry: z
        .object({ group: table(z.object({ optional: z.boolean().optional(), dependencies: table(z.unknown()) })) })
        .optional(),
    })
    .catch({}),
});

export type Pyproject = z.infer<typeof pyproject>;

/** What is not valid in it counts as absent. The installer will say what is wrong. */
export function readPyproject(text: string): Pyproject {
  try {
    return pyproject.parse(parse(text));
  } catch (error) {
    if (error instanceof TomlError) return pyproject.parse({});
    throw error;
  }
}

/** Of the names of extras, groups or requirements files, those that are for testing, or else those for development. */
export function forTesting(names: string[]): string[] {
  const tests = names.filter((name) => /(?:^|[^a-z])test(?:s|ing)?(?:$|[^a-z])/i.test(name));
  const development = names.filter((name) => /(?:^|[^a-z])dev(?:elop(?:ment)?)?(?:$|[^a-z])/i.test(name));
  // A name that starts with a dash would be an option to the installer.
  return (tests.length > 0 ? tests : development).filter((name) => !name.startsWith('-'));
}

/** The requirements of dependency groups, spelled out, since only pip 25.1 and later can install a group. */
export function requirementsOf({ 'dependency-groups': groups }: Pyproject, names: string[]): string[] {
  const [included, requirements] = [new Set(names), new Set<string>()];
  for (const name of included) {
    for (const entry of Object.hasOwn(groups, name) ? (groups[name] ?? []) : []) {
      if (typeof entry === 'string') requirements.add(entry);
      else included.add(entry['include-group']);
    }
  }
  return [...requirements];
}
