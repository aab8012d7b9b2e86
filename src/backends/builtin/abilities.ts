/** What a host adds to the built-in agent. The command line has none of it. */
export interface HostAbilities {
  secret?(name: string): Promise<string | undefined>;
}
