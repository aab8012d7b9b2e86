import fs from 'node:fs/promises';
import path from 'node:path';
import type { Environment } from '../system/child';
import { isSecretName, redact } from '../system/redact';
import { readText } from '../system/text';

/** Where programs keep keys, tokens and sign-ins, from the home folder. */
const STORES = [
  ...[
    '.ssh',
    '.gnupg',
    '.netrc',
    '.git-credentials',
    '.git-credential-cache',
    '.pgpass',
    '.my.cnf',
    '.pypirc',
    '.vault-token',
  ],
  ...[
    '.aws',
    '.azure',
    '.kube',
    '.docker',
    '.oci',
    '.terraform.d',
    '.terraformrc',
    '.pulumi/credentials.json',
    '.fly',
    '.s3cfg',
    '.boto',
  ],
  ...[
    '.cargo/credentials',
    '.cargo/credentials.toml',
    '.gem/credentials',
    '.m2/settings-security.xml',
    '.composer/auth.json',
  ],
  ...[
    '.password-store',
    '.1password',
    '.pki',
    '.mozilla',
    '.thunderbird',
    '.Xauthority',
    '.huggingface',
    '.env',
    '.secrets',
  ],
  ...['.bash_history', '.zsh_history', '.python_history', '.node_repl_history', '.psql_history', '.mysql_history'],
  ...[
    '.claude',
    '.claude.json',
    '.codex',
    '.gemini',
    '.opencode',
    '.cursor',
    '.copilot',
    '.cadre',
    '.vscode-server/data',
    '.npm/_logs',
  ],
];
const IN_XDG_FOLDERS = [
  {
    variable: 'XDG_CONFIG_HOME',
    usual: '.config',
    names: [
      ...[
        'gh',
        'hub',
        'glab-cli',
        'tea',
        'git/credentials',
        'gcloud',
        'doctl',
        'op',
        'rclone',
        'sops',
        'containers/auth.json',
      ],
      ...[
        'configstore',
        'netlify',
        'stripe',
        'pypoetry/auth.toml',
        'composer/auth.json',
        'github-copilot',
        'opencode',
        'cursor',
      ],
      ...[
        'Code',
        'Code - Insiders',
        'VSCodium',
        'Cursor',
        'Slack',
        'google-chrome',
        'chromium',
        'BraveSoftware',
        'microsoft-edge',
        'mozilla',
      ],
    ],
  },
  {
    variable: 'XDG_DATA_HOME',
    usual: '.local/share',
    names: [
      'keyrings',
      'kwalletd',
      'opencode',
      'code-server/User',
      'fish/fish_history',
      'uv/credentials',
      'com.vercel.cli',
    ],
  },
  {
    variable: 'XDG_CACHE_HOME',
    usual: '.cache',
    names: ['huggingface/token', 'huggingface/stored_tokens', 'git/credential'],
  },
];
/** Variables that move a store. */
const STORE_VARIABLE =
  /^(?:GNUPGHOME|KUBECONFIG|NETRC|XAUTHORITY|DOCKER_CONFIG|GH_CONFIG_DIR|CLOUDSDK_CONFIG|AZURE_CONFIG_DIR|CLAUDE_CONFIG_DIR|CODEX_HOME)$/;

/** Files that are hidden only if they hold a secret. With a `variable`, its program is given a copy without those lines. */
const MIXED_FILES: { name: string; variable?: string }[] = [
  { name: '.npmrc', variable: 'NPM_CONFIG_USERCONFIG' },
  { name: '.gitconfig', variable: 'GIT_CONFIG_GLOBAL' },
  { name: '.config/pip/pip.conf', variable: 'PIP_CONFIG_FILE' },
  { name: '.pip/pip.conf', variable: 'PIP_CONFIG_FILE' },
  ...[
    '.yarnrc',
    '.yarnrc.yml',
    '.bunfig.toml',
    '.condarc',
    '.config/git/config',
    '.config/uv/uv.toml',
    '.bundle/config',
    '.cargo/config.toml',
  ].map((name) => ({ name })),
  ...['.m2/settings.xml', '.gradle/gradle.properties', '.nuget/NuGet/NuGet.Config', '.config/fish/config.fish'].map(
    (name) => ({ name }),
  ),
  ...['.bashrc', '.bash_profile', '.profile', '.zshrc', '.zshenv', '.zprofile'].map((name) => ({ name })),
];

/** These lead to the user's desktop, editor, agents and proxy, none of which is reachable inside. */
const OF_THE_SESSION =
  /^(?:SSH_\w+|GPG_\w+|DBUS_\w+|(?:WAYLAND_)?DISPLAY|VSCODE_\w+|GIT_(?:ASKPASS|SSH\w*)|DOCKER_HOST|TMUX\w*|XDG_RUNTIME_DIR|TE?MP(?:DIR)?|\w+_PROXY)$/i;

/** The environment without its secrets, and the files that the removed variables name. An entry of `kept` may end in `*`. */
export function withoutSecrets(env: Environment, kept: readonly string[]): { env: Environment; files: string[] } {
  const isKept = (name: string): boolean =>
    kept.some((entry) => (entry.endsWith('*') ? name.startsWith(entry.slice(0, -1)) : entry === name));
  const result = { env: {} as Environment, files: new Array<string>() };
  for (const [name, value] of Object.entries(env)) {
    const isSecret = isSecretName(name) || STORE_VARIABLE.test(name) || redact(value) !== value;
    if (isKept(name) || !(isSecret || OF_THE_SESSION.test(name))) result.env[name] = value;
    // Git refuses to run if one of a numbered list is missing.
    else if (/^GIT_CONFIG_VALUE_\d+$/.test(name)) result.env[name] = '';
    else if (isSecret) result.files.push(...value.split(path.delimiter).filter((file) => /^\/[^/]+\/[^/]/.test(file)));
  }
  return result;
}

export function credentialStores(home: string, env: Environment): string[] {
  const under = (folder: string, names: string[]): string[] => names.map((name) => path.join(folder, name));
  return [
    ...under(home, STORES),
    ...IN_XDG_FOLDERS.flatMap(({ variable, usual, names }) => [
      ...under(path.join(home, usual), names),
      ...(env[variable] ? under(env[variable], names) : []),
    ]),
    ...(env.GEMINI_CLI_HOME ? under(env.GEMINI_CLI_HOME, ['.gemini']) : []),
    ...(env.CARGO_HOME ? under(env.CARGO_HOME, ['credentials', 'credentials.toml']) : []),
  ];
}

/** A line that takes its value from a variable or a command holds no secret itself. */
function holdsSecret(line: string): boolean {
  const literal = line.replace(/["']?\$[{(\w].*/, '');
  return (
    !/^\s*helper\s*=/.test(line) &&
    (redact(literal) !== literal || /_auth\s*=\s*\S|<password>[^<]|extraheader\s*=\s*\S|Password" value/i.test(literal))
  );
}

/** Nothing if no line of the file holds a secret. */
export async function withoutSecretLines(file: string): Promise<string | undefined> {
  const lines = (await readText(file).catch(() => '')).split('\n');
  return lines.some(holdsSecret) ? lines.filter((line) => !holdsSecret(line)).join('\n') : undefined;
}

/** The user's settings files that hold a secret, and the variables that lead to clean copies of them in `folder`. */
export async function mixedFiles(
  home: string,
  env: Environment,
  folder: string,
): Promise<{ env: Environment; files: string[] }> {
  const result = { env: {} as Environment, files: new Array<string>() };
  const hideIfSecret = async (file: string): Promise<string | undefined> => {
    const clean = await withoutSecretLines(file);
    if (clean !== undefined) result.files.push(file);
    return clean;
  };
  if (env.CARGO_HOME) await hideIfSecret(path.join(env.CARGO_HOME, 'config.toml'));
  for (const { name, variable = '' } of MIXED_FILES) {
    const spellings = [variable, variable.toLowerCase()].filter((each) => each === variable || each in env);
    const named = spellings.map((each) => env[each]).find(Boolean);
    const usual = await hideIfSecret(path.join(home, name));
    const clean = named === undefined ? usual : await hideIfSecret(named);
    if (clean === undefined || variable === '') continue;
    const copy = path.join(folder, path.basename(name));
    await fs.writeFile(copy, clean);
    for (const each of spellings) result.env[each] = copy;
  }
  return result;
}
