# Every member is a plain program, so this team needs no key and no model.
name: keyless
goal: Document and test the functions
# Each task works in a worktree. Its change joins the goal's branch once `verify` has passed on the merged result.
isolation: worktree
verify: node --test --test-reporter=spec
agents:
  - name: tester
    backend: { kind: process, command: node, args: [--test, --test-reporter=tap], input: none }
  - name: documenter
    backend: { kind: process, command: node, args: [tools/write-reference.js], input: none }
  - name: test-writer
    backend: { kind: process, command: node, args: [tools/write-examples.js] }
  - name: reporter
    backend: { kind: process, command: node, args: [tools/summarise.js] }
tasks:
  - { id: baseline, assignee: tester, description: Check that the tests pass before anything changes. }
  - { id: reference, assignee: documenter, description: Write API.md from the comments., dependsOn: baseline }
  # Its first attempt fails `verify`. Cadre sends the failure back, and the second attempt repairs it.
  - {
      id: examples,
      assignee: test-writer,
      description: Turn each example into a test.,
      dependsOn: baseline,
      maxRetries: 1,
    }
  - { id: retest, assignee: tester, description: Run the old tests and the new., dependsOn: examples }
  - { id: report, assignee: reporter, description: Say what was done., dependsOn: [reference, examples, retest] }
