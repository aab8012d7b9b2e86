import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { PNG } from 'pngjs';

const ROOT = path.resolve(__dirname, '../..');
const read = (file: string) => fs.readFileSync(path.join(ROOT, file), 'utf8');
const manifest = JSON.parse(read('package.json'));
const { commands, menus, keybindings, views, walkthroughs, configuration } = manifest.contributes;
const contributed: string[] = commands.map(({ command }) => command);
const entries = [...Object.values(menus).flat(), ...keybindings];
const source = fs
  .readdirSync(path.join(ROOT, 'src/vscode'), { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => read(path.join('src/vscode', file)))
  .join('\n');

const found = (pattern: RegExp, text: string) => [...new Set([...text.matchAll(pattern)].map(([, name]) => name))];
const outside = (names: string[], known: string[]) => names.filter((name) => !known.includes(name));
const inManifest = (pattern: RegExp) => found(pattern, JSON.stringify(manifest));

describe('the manifest', () => {
  it('contributes each command that is registered, once, and no other', () => {
    const registered = found(/^export const (\w+): Command\b/gm, source).map((name) => `cadre.${name}`);
    assert.deepEqual(contributed.toSorted(), registered.toSorted());
  });

  it('names only its own commands, views and settings in menus, keys and links', () => {
    const named = [...entries.flatMap(({ command }) => command ?? []), ...inManifest(/\(command:(cadre\.\w+)/g)];
    assert.deepEqual(outside(named, contributed), []);
    const ids = views.cadre.map(({ id }) => id);
    assert.deepEqual(outside(inManifest(/view(?: == |":")([\w.]+)/g), ids), []);
    const settings = configuration.flatMap(({ properties }) => Object.keys(properties));
    assert.deepEqual(outside(inManifest(/openSettings\?%5B%22([\w.]+)/g), settings), []);
  });

  it('tests only context keys that the code sets', () => {
    const clauses = entries.map(({ when }) => when).join('\n');
    assert.deepEqual(
      outside(found(/(?<!== )\b(cadre\.\w+)/g, clauses), found(/(?:setContext\(|^ {2})'(cadre\.\w+)'[,:] /gm, source)),
      [],
    );
  });

  it('leaves out of the palette only commands that a menu or a row leads to', () => {
    const { commandPalette, ...others } = menus;
    const hidden = commandPalette.flatMap(({ command, when }) => (when === 'false' ? command : []));
    const inMenus = Object.values(others).flatMap((menu) => menu.map(({ command }) => command));
    assert.deepEqual(outside(hidden, inMenus), ['cadre.openChangedFile']);
    assert.ok(!commandPalette.some(({ command }) => command === 'cadre.openChat'));
  });

  it('gives each command the category Cadre and a title of its own, and each button an icon that exists', () => {
    assert.deepEqual([...new Set(commands.map(({ category }) => category))], ['Cadre']);
    assert.equal(new Set(commands.map(({ title }) => title)).size, commands.length);
    const buttons = ['view/title', 'view/item/context', 'editor/title']
      .flatMap((menu) => menus[menu])
      .flatMap(({ command, group }) => (/^(inline|navigation)/.test(group) ? command : []));
    const withIcon = commands.flatMap(({ command, icon }) => (icon ? command : []));
    assert.deepEqual(outside(buttons, withIcon), []);
    const codicons = found(/\.codicon-([\w-]+):+before/g, read('node_modules/@vscode/codicons/dist/codicon.css'));
    assert.deepEqual(outside(inManifest(/\$\(([\w-]+)\)/g), codicons), []);
  });

  it("has each of a row's buttons in its context menu too", () => {
    const items = menus['view/item/context'];
    const idsOf = (inline: boolean) =>
      items.flatMap(({ command, when, group }) => (group.startsWith('inline') === inline ? `${command} ${when}` : []));
    assert.deepEqual(outside(idsOf(true), idsOf(false)), []);
  });

  it('fills each submenu, and leads to it from a menu', () => {
    const ids = manifest.contributes.submenus.map(({ id }) => id);
    assert.deepEqual(outside(ids, Object.keys(menus)), []);
    assert.deepEqual([...new Set(entries.flatMap(({ submenu }) => submenu ?? []))].toSorted(), ids.toSorted());
  });

  it('gives each check box of the settings its default', () => {
    const boxes = configuration
      .flatMap(({ properties }) => Object.entries(properties))
      .filter(([, { type }]) => type === 'boolean');
    assert.deepEqual(
      boxes.filter(([, setting]) => typeof setting.default !== 'boolean'),
      [],
    );
    assert.equal(Object.fromEntries(boxes)['cadre.mcp.folderServers'].default, true);
  });

  it('names only files that exist, and a PNG of 256 pixels as its icon', () => {
    const files = inManifest(/"(?:\.\/)?(media\/[^"]+)"/g);
    assert.deepEqual(
      files.filter((file) => !fs.existsSync(path.join(ROOT, file))),
      [],
    );
    const { width, height } = PNG.sync.read(fs.readFileSync(path.join(ROOT, manifest.icon)));
    assert.deepEqual([width, height], [256, 256]);
  });

  it('gives each step of the walkthrough a button, a described picture, and an event that ticks it', () => {
    const ticked = found(/\btick\('(\w+)'\)/g, source);
    for (const { id, description, media, completionEvents } of walkthroughs[0].steps) {
      assert.match(description, /^\[[^\]]+\]\(command:[^)]+\)$/m, id);
      assert.ok(media.altText && ticked.includes(id), id);
      assert.deepEqual(completionEvents, [`onContext:cadre.done.${id}`]);
    }
  });
});
