import { readFileSync } from 'node:fs';

function read(name) {
  const lines = readFileSync(new URL(`../cases/kueue/${name}.jsonl`, import.meta.url), 'utf8')
    .trim()
    .split('\n');
  return lines.map((line) => {
    const scenario = JSON.parse(line);
    const configuration = { apiVersion: 'config.kueue.x-k8s.io/v1beta2', kind: 'Configuration', ...scenario.config };
    return { ...scenario, configuration: scenario.config ? [configuration] : [] };
  });
}

export const DECISIONS = ['decisions', 'decisions-cluster', 'decisions-config'].flatMap(read);
export const BAKED = read('baked');
export const ADMITTED = DECISIONS.filter(({ outcome }) => outcome === 'admitted');

const DECIMAL = { n: -9, u: -6, m: -3, '': 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** A whole number with a suffix, in billionths. It shares no code with the parser under test. */
export function billionths(text) {
  const [, digits, suffix] = /^(\d+)(.*)$/.exec(text);
  if (suffix.endsWith('i')) return BigInt(digits) * 1024n ** BigInt('KMGTPE'.indexOf(suffix[0]) + 1) * 10n ** 9n;
  return BigInt(digits) * 10n ** BigInt(9 + (DECIMAL[suffix] ?? Number(suffix.slice(1))));
}

export const hasTopology = ({ items }, name) =>
  items.some((item) => item.metadata.name === name && item.spec?.topologyName);
export const usesTopology = (scenario) =>
  scenario.podSets.some(({ flavors }) => Object.values(flavors ?? {}).some((name) => hasTopology(scenario, name)));
