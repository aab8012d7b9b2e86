/** The name of the slash command that a text begins with. A path such as `/etc/hosts` does not count. */
export function slashCommandIn(text: string): string | undefined {
  return /^\/([^\s/]+)(?:\s|$)/.exec(text)?.[1];
}
