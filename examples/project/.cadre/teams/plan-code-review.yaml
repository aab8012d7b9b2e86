# cadre run .cadre/teams/plan-code-review.yaml --goal "Add a function that shortens a text to n words"
name: plan-code-review
maxTokenBudget: 500000
# The coder's change waits for your review, in the Changes view or for "cadre land".
isolation: worktree
verify: npm test
agents:
  - name: planner
    backend: claude
    systemPrompt: You plan changes. Read the code, change nothing, and answer with a short numbered plan.
  - name: coder
    backend: codex
    systemPrompt: You write code and its tests, and run "npm test" before you answer.
  - name: reviewer
    backend: claude
    systemPrompt: You review changes. Change nothing. List what is wrong, worst first, or say that nothing is.
tasks:
  - { id: plan, assignee: planner, description: Plan the change that the goal asks for. }
  - { id: code, assignee: coder, description: Carry out the plan., dependsOn: plan, maxRetries: 1 }
  - { id: review, assignee: reviewer, description: Review the change against the plan., dependsOn: [plan, code] }
