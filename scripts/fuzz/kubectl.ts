import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const DIVIDER = { apiVersion: 'example.com/v1', kind: 'Divider', metadata: { name: 'divider' } };

/** The objects that kubectl reads from each text; undefined for one that it refuses. It is given no cluster. */
export function readWithKubectl(texts: readonly string[]): (unknown[] | undefined)[] {
  const folder = mkdtempSync(join(tmpdir(), 'krm-propagate-'));
  const nameOf = (index: number, part: string): string => `${String(index).padStart(5, '0')}-${part}.yaml`;
  try {
    writeFileSync(join(folder, 'kubeconfig'), '');
    for (const [index, text] of texts.entries()) {
      writeFileSync(join(folder, nameOf(index, 'divider')), JSON.stringify(DIVIDER));
      writeFileSync(join(folder, nameOf(index, 'text')), text);
    }
    // An empty patch prints each object as it was read, and one process goes on past the files that it refuses.
    const args = ['patch', '--local', '--type=merge', '--patch={}', '--output=json', '--filename=.'];
    const env = { ...process.env, KUBECONFIG: join(folder, 'kubeconfig') };
    const { stdout, stderr, error } = spawnSync('kubectl', args, {
      cwd: folder,
      env,
      encoding: 'utf8',
      maxBuffer: 1 << 30,
    });
    if (error !== undefined) throw error;
    const read: unknown[][] = [];
    for (const object of JSON.parse(`[${stdout.replaceAll('\n}\n{', '},{')}]`) as { kind: string }[]) {
      if (object.kind === DIVIDER.kind) read.push([]);
      else read.at(-1)?.push(object);
    }
    if (read.length !== texts.length) throw new Error(`kubectl stopped early: ${stderr}`);
    return read.map((objects, index) => (stderr.includes(nameOf(index, 'text')) ? undefined : objects));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
