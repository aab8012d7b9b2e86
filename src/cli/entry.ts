#!/usr/bin/env node
import { identityIn } from '../controller/identity';
import { knockAs, relay } from './relay';

const identity = identityIn(process.env);
if (identity && process.argv.length === 3 && process.argv[2] === 'mcp-server') {
  knockAs(identity, 'mcp').then(
    ({ socket }) => relay(socket).then(() => process.exit()),
    (error: unknown) => {
      console.error(String(error));
      process.exit(2);
    },
  );
} else {
  void import('./program.js');
}
