// Writes the manifest's settings, the team file's JSON Schema and the generated parts of the reference.
// With --check it writes nothing, and fails if a file is stale.
import fs from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { DEFAULT_SETTINGS, settingsSchema } from '../src/config/settings';
import { commandLineSections } from './reference/command-line';
import { editorTables } from './reference/editor';
import { withSections } from './reference/markdown';
import { backendTable, operationList, settingsTables, teamTables } from './reference/schemas';
import { jsonSchema, publishedSchema } from './team-schema';

const settings = Object.entries(jsonSchema(settingsSchema).properties).flatMap(([section, schema]) =>
  schema.properties
    ? Object.entries(schema.properties).map(([key, inner]) => [
        `${section}.${key}`,
        inner,
        DEFAULT_SETTINGS[section][key],
      ])
    : [[section, schema, DEFAULT_SETTINGS[section]]],
);

/** VS Code draws `#name#` as a link to that setting. */
function withSettingLinks(description: string) {
  return description.replace(/`(\w+\.\w+)`/g, (code, name) =>
    settings.some(([key]) => key === name) ? `\`#cadre.${name}#\`` : code,
  );
}

/** The pages of the Settings editor, in order. The first has Cadre's own title, and every section that no other names. */
const PAGES = {
  Cadre: [],
  Permissions: ['permissions', 'computer'],
  Landing: ['landing', 'forge'],
  'Limits and Recovery': ['limits', 'recovery', 'health', 'watchdog', 'metrics'],
  'Built-in Agent': ['builtin'],
  'MCP and Search': ['mcp'],
  Slack: ['slack'],
  Views: ['dashboard', 'terminal'],
};

function pageOf(key: string) {
  return Object.keys(PAGES).find((title) => PAGES[title].includes(key.split('.')[0])) ?? 'Cadre';
}

/** An optional setting has no value of its own, and the Settings editor would show an empty box or a cleared check mark. */
function statedDefault(description: string) {
  const [, stated] = /Default: (true|false|\d+)\./.exec(description) ?? [];
  return stated && JSON.parse(stated);
}

function manifest(text: string) {
  const parsed = JSON.parse(text);
  parsed.contributes.configuration = Object.keys(PAGES).map((title, order) => {
    const properties = settings
      .filter(([key]) => pageOf(key) === title)
      .map(([key, { description, ...schema }, value], order) => [
        `cadre.${key}`,
        {
          ...schema,
          default: value ?? statedDefault(description),
          scope: 'resource',
          order,
          markdownDescription: withSettingLinks(description),
        },
      ]);
    return { title, order, properties: Object.fromEntries(properties) };
  });
  return JSON.stringify(parsed, null, 2);
}

function page(sections: Record<string, string>) {
  return (text: string) => withSections(text, sections);
}

async function main() {
  const files = {
    'package.json': manifest,
    'docs/reference/cli.md': page(commandLineSections()),
    'docs/reference/editor.md': page(editorTables()),
    'docs/reference/operations.md': page({
      'operations-anyone': operationList('anyone'),
      'operations-people': operationList('people'),
    }),
    'docs/reference/settings.md': page({ settings: settingsTables(), backends: backendTable() }),
    'docs/reference/team-file.md': page(teamTables()),
    'media/team.schema.json': () => JSON.stringify(publishedSchema()),
  };
  for (const [filepath, derive] of Object.entries(files)) {
    const text = fs.existsSync(filepath) ? fs.readFileSync(filepath, 'utf8') : '';
    const fresh = await format(derive(text), { ...(await resolveConfig(filepath)), filepath });
    if (fresh === text) continue;
    if (!process.argv.includes('--check')) fs.writeFileSync(filepath, fresh);
    else throw new Error(`${filepath} is stale. Run "npm run generate".`);
  }
}

void main();
