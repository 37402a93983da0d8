import { readdirSync, readFileSync } from 'node:fs';
import type { Data } from '../../src/yaml/node';

export const SAMPLES = ['test/cases/users', 'test/cases/hosts'].flatMap((folder) =>
  readdirSync(folder).map((name) => readFileSync(`${folder}/${name}`, 'utf8')),
);
export const SCENARIOS = readFileSync('test/cases/kueue/decisions.jsonl', 'utf8')
  .trim()
  .split('\n')
  .map((line) => (JSON.parse(line) as { items: Data[] }).items);
