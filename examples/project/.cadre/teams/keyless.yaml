# Every member is a plain program, so this team needs no key and no model.
name: keyless
# Each task works in a worktree. What it changes lands on your branch once `verify` has passed on the merged result.
isolation: worktree
verify: node --test
land: auto
agents:
  - name: tester
    backend: { kind: process, command: node, args: [--test, --test-reporter=tap], input: none }
  - name: documenter
    backend: { kind: process, command: node, args: [tools/write-reference.js], input: none }
  - name: test-writer
    backend: { kind: process, command: node, args: [tools/write-examples.js], input: none }
  - name: reporter
    backend: { kind: process, command: node, args: [tools/summarise.js] }
tasks:
  - { id: baseline, assignee: tester, description: Check that the tests pass before anything changes. }
  - { id: reference, assignee: documenter, description: Write API.md from the comments., dependsOn: baseline }
  - { id: examples, assignee: test-writer, description: Turn each example into a test., dependsOn: baseline }
  - { id: retest, assignee: tester, description: Run the old tests and the new., dependsOn: examples }
  - { id: report, assignee: reporter, description: Say what was done., dependsOn: [reference, examples, retest] }
