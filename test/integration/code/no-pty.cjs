// Preloaded to make node-pty fail as it does on a platform for which it has no binary.
process.dlopen = () => {
  throw new Error('no binary for this platform');
};
