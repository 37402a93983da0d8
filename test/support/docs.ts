import { cpSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { envWithProgram, exec, folder, ROOT } from './programs';

/** Runs the commands of a page as its reader would, in a copy of the clone. */

/** The one block that is not run, since it changes the machine. `envWithProgram` stands in for it. */
const INSTALL = 'npm ci && npm link\n';

/** A folder that holds these parts of the clone until the test ends. */
export function copyOf(...paths) {
  const root = folder();
  for (const path of paths) cpSync(join(ROOT, path), join(root, path), { recursive: true });
  return root;
}

/** The text of every file below a folder, by relative path. */
export function filesIn(root) {
  const names = readdirSync(root, { recursive: true, encoding: 'utf8' }).sort();
  const files = names.filter((name) => statSync(join(root, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(root, name), 'utf8')]));
}

/** Passes on the result of a process that exited 0. Any other fails the test with its stderr. */
export function succeeded(result) {
  expect(result.status, `exit status, with stderr:\n${result.stderr}`).toBe(0);
  return result;
}

/**
 * The `sh` blocks of a page, each with the heading above it. A block whose last line is `# exit status N` must end so,
 * and any other with 0. A `text` block that follows one directly shows lines of what it prints.
 */
export function commandsOf(page) {
  const pieces = /^#+ (?<title>.*)$|^```(?<language>\w*)\n(?<body>[^]*?)^```$(?:\n\n```text\n(?<shown>[^]*?)^```$)?/gm;
  const commands = [];
  let heading = '';
  for (const { groups } of readFileSync(join(ROOT, page), 'utf8').matchAll(pieces)) {
    const { title, language, body, shown = '' } = groups;
    heading = title ?? heading;
    if (language !== 'sh' || body === INSTALL) continue;
    const status = Number(/^# exit status (\d+)\n$/m.exec(body)?.[1] ?? 0);
    commands.push({ heading, script: body, status, shown: shown.split('\n').filter((line) => line.trim() !== '') });
  }
  return commands;
}

/** Runs commands in order, each in a new shell, and holds each to the status and the lines that its page shows. */
export function runCommands(commands, { cwd, env = envWithProgram() }) {
  expect(commands, 'the page has commands').not.toEqual([]);
  return commands.map(({ heading, script, status, shown }) => {
    const result = exec('bash', ['-euo', 'pipefail', '-c', script], { cwd, env });
    const printed = result.stdout + result.stderr;
    expect(result.status, `${heading}\n${script}\n${printed}`).toBe(status);
    for (const line of shown) expect(printed, `${heading}\n${script}`).toContain(line.trim());
    return { heading, ...result };
  });
}

/** The one fenced block of a page under docs/ that holds this text, so that a test runs what the page says. */
export function block(page, holds) {
  const text = readFileSync(join(ROOT, 'docs', page), 'utf8');
  const found = [...text.matchAll(/^```\w*\n(.*?)^```$/gms)]
    .map(([, body]) => body)
    .filter((body) => body.includes(holds));
  if (found.length !== 1) throw new Error(`${page} has ${found.length} blocks with ${holds}`);
  return found[0];
}
