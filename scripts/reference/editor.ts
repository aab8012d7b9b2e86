// The reference's tables of editor commands and keys, from the extension's manifest.
import { contributes } from '../../package.json';
import { code, table } from './markdown';

/** `ctrl+k shift+a` becomes `Ctrl+K Shift+A`. */
function keys(binding: string): string {
  return code(binding.replace(/\b\w/g, (letter) => letter.toUpperCase()));
}

export function editorTables() {
  const { commands, keybindings, menus } = contributes;
  const titleOf = (id: string) => commands.find(({ command }) => command === id).title;
  const isHidden = (id: string) => menus.commandPalette.some(({ command, when }) => command === id && when === 'false');
  const rows = commands.map(({ command, title }) => [title, code(command), isHidden(command) ? 'no' : 'yes']);
  return {
    'editor-commands': table(['Command', 'Id', 'In the palette'], rows.sort()),
    'editor-keys': table(
      ['Keys', 'On macOS', 'Command'],
      keybindings.map(({ key, mac, command }) => [keys(key), keys(mac), titleOf(command)]),
    ),
  };
}
