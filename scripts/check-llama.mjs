// Runs the built-in agent against a real llama-server and a real Ollama, on a tiny model with random weights.
//   micromamba create -p PREFIX -c conda-forge llama.cpp 'ollama=*=cpu*' gguf
//   npm run build && node scripts/check-llama.mjs PREFIX
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const CONTEXT = 8192;

// Every byte is a token. Only letters have output weights, so that the model writes valid text.
const WRITE_MODEL = `
import sys, gguf, numpy
random = numpy.random.default_rng(1)
weights = lambda *shape: random.normal(0, 0.5, shape).astype(numpy.float32)
ones = numpy.ones(32, numpy.float32)
tokens = ['<unk>', '<s>', '</s>'] + ['<0x%02X>' % byte for byte in range(256)]
file = gguf.GGUFWriter(sys.argv[1], 'llama')
file.add_context_length(${CONTEXT}); file.add_embedding_length(32); file.add_feed_forward_length(32)
file.add_block_count(1); file.add_head_count(1); file.add_head_count_kv(1); file.add_layer_norm_rms_eps(1e-5)
file.add_tokenizer_model('llama'); file.add_token_list(tokens); file.add_token_scores([0.0] * len(tokens))
file.add_token_types([2, 3, 3] + [6] * 256); file.add_bos_token_id(1); file.add_eos_token_id(2)
output = numpy.zeros((len(tokens), 32), numpy.float32)
output[3 + ord('a'):4 + ord('z')] = weights(26, 32) * 10
file.add_tensor('token_embd.weight', weights(len(tokens), 32))
file.add_tensor('output.weight', output)
for name in ['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm']: file.add_tensor(name + '.weight', ones)
for name in ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down']:
    file.add_tensor('blk.0.%s.weight' % name, weights(32, 32))
file.write_header_to_file(); file.write_kv_data_to_file(); file.write_tensors_to_file(); file.close()
`;

async function freePort() {
  const probe = net.createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

async function check(model, cwd) {
  const { ComposableAgent } = createRequire(import.meta.url)('../dist/index.js');
  const updates = [];
  const ofKind = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  const options = { model, cwd, maxOutputTokens: 24, onUpdate: (update) => updates.push(update) };

  const long = new ComposableAgent({ ...options, systemPrompt: 'x'.repeat(6000) });
  const { input_tokens } = (await long.run('Hello')).tokenUsage;
  assert.ok(input_tokens > 6000, `It read ${input_tokens} tokens.`);
  console.log(`A long prompt: all ${input_tokens} tokens were read.`);
  await long.dispose();
  updates.length = 0;

  const agent = new ComposableAgent(options);
  const first = await agent.run('THE TASK');
  const chunks = ofKind('agent_message_chunk').map(({ content }) => content.text);
  assert.ok(chunks.length > 1 && chunks.join('') === first.output, JSON.stringify(chunks));
  assert.deepEqual([first.stopReason, first.tokenUsage.output_tokens], ['max_tokens', 24]);
  console.log(`Streaming: ${chunks.length} chunks, ${JSON.stringify(first.tokenUsage)}.`);

  for (let round = 0; round < 4; round++) await agent.run(`${round} ${'word'.repeat(700)}`);
  assert.match(ofKind('notice')[0].title, /Shortening/);
  assert.equal(ofKind('usage_update').at(-1).size, CONTEXT);
  assert.equal(agent.memory.messages[0].text, 'THE TASK');
  console.log(`Overflow: learned a context of ${CONTEXT} from the server, compacted and kept the task.`);
  await agent.dispose();

  const crowded = new ComposableAgent({ ...options, systemPrompt: 'x'.repeat(CONTEXT) });
  const error = await crowded.run('Hello').catch((failure) => failure);
  assert.match(error.message, /too long.*larger context/);
  console.log(`Nothing fits: ${error.message}`);
  await crowded.dispose();
}

/** Runs a server of the prefix, if it has that one, until `work` is done. */
async function withServer(name, { args, env }, url, work) {
  const program = path.join(prefix, 'bin', name);
  if (!fs.existsSync(program)) return console.log(`${prefix} has no ${name}.`);
  console.log(`${name}:`);
  const server = spawn(program, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  server.stderr.on('data', (text) => (log += text));
  const isUp = () =>
    fetch(url).then(
      ({ ok }) => ok,
      () => false,
    );
  try {
    while (!(await isUp())) {
      if (server.exitCode !== null || server.signalCode !== null) throw new Error(`${name} ended:\n${log}`);
      await sleep(100);
    }
    await work(program);
  } finally {
    if (server.kill()) await once(server, 'exit');
  }
}

const [prefix] = process.argv.slice(2);
if (!prefix) throw new Error('Give the conda prefix that holds gguf, and llama.cpp or Ollama.');
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'cadre-llama-'));
try {
  const file = path.join(folder, 'tiny.gguf');
  execFileSync(path.join(prefix, 'bin', 'python'), ['-c', WRITE_MODEL, file]);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;

  const args = [
    '-m',
    file,
    ...`--host 127.0.0.1 --port ${port} -c ${CONTEXT} -np 1 -t 1 --chat-template chatml`.split(' '),
  ];
  await withServer('llama-server', { args }, `${url}/health`, () =>
    check({ provider: 'openai-compatible', id: 'tiny', baseURL: `${url}/v1` }, folder),
  );

  const env = { HOME: folder, OLLAMA_HOST: url, OLLAMA_NO_CLOUD: '1' };
  await withServer('ollama', { args: ['serve'], env }, url, (ollama) => {
    const template = '{{ range .Messages }}{{ .Role }}: {{ .Content }}{{ end }}';
    fs.writeFileSync(path.join(folder, 'Modelfile'), `FROM ${file}\nTEMPLATE "${template}"\nPARAMETER num_thread 1\n`);
    execFileSync(ollama, ['create', 'tiny'], { cwd: folder, env, stdio: 'ignore' });
    return check({ provider: 'ollama', id: 'tiny', baseURL: url }, folder);
  });
} finally {
  fs.rmSync(folder, { recursive: true, force: true });
}
