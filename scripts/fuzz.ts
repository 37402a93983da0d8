import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { doubleQuoted } from '../src/yaml/scalars';
import { Random } from './fuzz/random';
import { KUBECTL_TARGETS, TARGETS } from './fuzz/targets';

/** `npm run fuzz -- [--seconds N] [--seed N] [--target NAME]`. It prints the shortest input for each kind of fault. */

const { values } = parseArgs({
  options: {
    seconds: { type: 'string', default: '60' },
    seed: { type: 'string' },
    target: { type: 'string', multiple: true },
  },
});
const hasKubectl = spawnSync('sh', ['-c', 'command -v kubectl']).status === 0;
if (!hasKubectl) {
  console.log(`kubectl is not on PATH, so these are left out: ${Object.keys(KUBECTL_TARGETS).join(', ')}`);
}
const known = hasKubectl ? { ...TARGETS, ...KUBECTL_TARGETS } : TARGETS;
const targets = Object.entries(known).filter(([name]) => values.target?.includes(name) ?? true);
const firstSeed = Number(values.seed ?? Date.now() % 1e9);
if (targets.length === 0 || !(Number(values.seconds) >= 0) || !Number.isInteger(firstSeed)) {
  throw new Error(`--seconds and --seed take numbers, and --target one of ${Object.keys(known).join(', ')}`);
}

const faults = new Map<string, { count: number; seed: number; input: string; message: string }>();
const runs = new Map<string, { count: number; milliseconds: number }>(
  targets.map(([name]) => [name, { count: 0, milliseconds: 0 }]),
);
const deadline = performance.now() + Number(values.seconds) * 1000;
do {
  // The one that has had the least time goes next.
  const [name, target] = targets.reduce((least, each) =>
    (runs.get(each[0])?.milliseconds ?? 0) < (runs.get(least[0])?.milliseconds ?? 0) ? each : least,
  );
  const { count = 0, milliseconds = 0 } = runs.get(name) ?? {};
  const seed = firstSeed + count;
  const started = performance.now();
  let input = '';
  try {
    target(new Random(seed), (shown) => (input = shown));
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    const kind = `${name}: ${message.split('\n')[0]?.replace(/\d+/g, 'N').slice(0, 80)}`;
    const earlier = faults.get(kind);
    const shortest = earlier === undefined || input.length < earlier.input.length ? { seed, input, message } : earlier;
    faults.set(kind, { ...shortest, count: (earlier?.count ?? 0) + 1 });
  }
  runs.set(name, { count: count + 1, milliseconds: milliseconds + performance.now() - started });
} while (performance.now() < deadline);

for (const [kind, { count, seed, input, message }] of faults) {
  console.log(
    `${kind} (${count} times; again with --seconds 0 --seed ${seed})\n${message.slice(0, 1000)}\n${doubleQuoted(input)}\n`,
  );
}
console.log(
  `${[...runs].map(([name, { count }]) => `${name}: ${count} inputs`).join(', ')}; ${faults.size} kinds of fault`,
);
process.exitCode = faults.size === 0 ? 0 : 1;
