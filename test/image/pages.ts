import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/programs';

/** The one fenced block of a page under docs/ that holds this text, so that a test runs what the page says. */
export function block(page, holds) {
  const text = readFileSync(join(ROOT, 'docs', page), 'utf8');
  const found = [...text.matchAll(/^```\w*\n(.*?)^```$/gms)]
    .map(([, body]) => body)
    .filter((body) => body.includes(holds));
  if (found.length !== 1) throw new Error(`${page} has ${found.length} blocks with ${holds}`);
  return found[0];
}
