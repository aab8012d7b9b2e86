/** Gives the keyboard to the selected card. */
export function focusCards(options?: FocusOptions): void {
  document.querySelector<HTMLElement>('.agent[aria-selected="true"]')?.focus(options);
}

/** The inbox as a whole takes the keyboard, never a button, so that the next key cannot allow anything. */
export function focusInbox(): void {
  document.getElementById('inbox')?.focus();
}
