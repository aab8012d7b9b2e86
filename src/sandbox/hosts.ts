import path from 'node:path';
import type { Environment } from '../system/child';
import { readText } from '../system/text';

/** The public package registries. No site that hosts anybody's code or pages is among them. */
const REGISTRIES = [
  ...['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'nodejs.org', 'jsr.io', 'npm.jsr.io'],
  ...['pypi.org', 'files.pythonhosted.org', 'conda.anaconda.org', 'repo.anaconda.com'],
  ...['index.crates.io', 'static.crates.io', 'crates.io', 'static.rust-lang.org'],
  ...['proxy.golang.org', 'sum.golang.org', 'rubygems.org', 'index.rubygems.org', 'api.nuget.org'],
  ...[
    'repo.maven.apache.org',
    'repo1.maven.org',
    'plugins.gradle.org',
    'plugins-artifacts.gradle.org',
    'services.gradle.org',
  ],
  ...['repo.packagist.org', 'repo.hex.pm', 'builds.hex.pm', 'pub.dev'],
];
const REGISTRY_VARIABLE = /registry|index(?:_url)?$|find_links$|^GOPROXY$|^CONDA_CHANNEL|mirror/i;
/** The package managers' settings, from the home folder or the project's. */
const REGISTRY_FILES = [
  ...['.npmrc', '.yarnrc', '.yarnrc.yml', '.bunfig.toml', 'bunfig.toml', '.pip/pip.conf', '.config/pip/pip.conf'],
  ...[
    'uv.toml',
    '.config/uv/uv.toml',
    '.condarc',
    '.cargo/config.toml',
    '.config/go/env',
    '.gemrc',
    '.m2/settings.xml',
  ],
];
/** A line that names no registry: a comment, a proxy, or the schema of an XML file. */
const OTHER_LINE = /^\s*[#;]|^\s*[\w-]*proxy\s*[=:](?<!GOPROXY=)|xmlns|xsd/i;
const LOOPBACK = /^(?:localhost|127\.0\.0\.1|\[?::1\]?)$/;

/** `host:port` for each address in a text. */
export function hostsIn(text: string): string[] {
  return (text.match(/https?:\/\/[^\s"'<>,|]+/g) ?? []).flatMap((address) => {
    if (!URL.canParse(address)) return [];
    const { hostname, port, protocol } = new URL(address);
    return `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
  });
}

/** The usual registries, and those that the user has configured. `folders` hold settings that the user vouches for. */
export async function registries(env: Environment, folders: string[]): Promise<string[]> {
  const files = [
    ...folders.flatMap((folder) => REGISTRY_FILES.map((name) => path.join(folder, name))),
    ...[env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig, env.PIP_CONFIG_FILE, '/etc/pip.conf'].flatMap(
      (file) => file ?? [],
    ),
  ];
  const texts = await Promise.all(files.map((file) => readText(file).catch(() => '')));
  const lines = texts.flatMap((text) => text.split('\n')).filter((line) => !OTHER_LINE.test(line));
  const values = Object.entries(env).flatMap(([name, value]) => (REGISTRY_VARIABLE.test(name) ? value : []));
  return [...REGISTRIES, ...[...lines, ...values].flatMap(hostsIn)];
}

/** How a host is named in questions and settings. The usual ports of the web go without saying, except on loopback. */
export function nameOf(host: string, port: number): string {
  const name = host.toLowerCase().replace(/\.$/, '');
  if (LOOPBACK.test(name)) return `localhost:${port}`;
  const bracketed = name.includes(':') && !name.startsWith('[') ? `[${name}]` : name;
  return port === 80 || port === 443 ? bracketed : `${bracketed}:${port}`;
}

/** Whether a host, as `nameOf` gives it, is on a list. An entry with no port stands for the web's two. */
export function isListed(name: string, list: readonly string[]): boolean {
  return list.map(normal).some((entry) => (entry.startsWith('*.') ? name.endsWith(entry.slice(1)) : entry === name));
}

export function loopbackPortsIn(list: readonly string[]): number[] {
  const ports = list.map((entry) => Number(/^localhost:(\d+)$/.exec(normal(entry))?.[1]));
  return [...new Set(ports.filter((port) => port > 0 && port < 2 ** 16))];
}

function normal(entry: string): string {
  const [, host = entry, port = '443'] = /^(.*):(\d+)$/.exec(entry) ?? [];
  return nameOf(host, Number(port));
}
