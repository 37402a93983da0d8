import { createHash } from 'node:crypto';
import type { App, HelmSettings } from '../app';

const LONGEST_RELEASE_NAME = 53;

/** Charts and operators add to the name, and a pod's may have 63 characters. */
const LONGEST_FROM_PATH = 20;
const HASH_LENGTH = 6;

/** As many whole words as leave room for the hash. */
const LAST_WORDS = /(?:^|-)([a-z].{0,12})$/;

function fromName(name: string): string {
  const made = name
    .toLowerCase()
    .replace(/[^a-z\d.]+/g, '-')
    .slice(-LONGEST_RELEASE_NAME);
  return made.replace(/-*\.[.-]*/g, '.').replace(/^[.-]+|[.-]+$/g, '') || 'release';
}

/**
 * Nobody installs a chart under its path, so a name made from one must not be the cause of a finding: it is a short
 * RFC 1035 label. The hash keeps two apps apart whose paths end alike.
 */
function fromPath(path: string): string {
  const whole = fromName(path);
  if (whole.length <= LONGEST_FROM_PATH && /^[a-z][^.]*$/.test(whole)) return whole;
  const [, end = 'release'] = LAST_WORDS.exec(whole.replaceAll('.', '-')) ?? [];
  const hash = createHash('sha256').update(path).digest('hex').slice(0, HASH_LENGTH);
  return `${end}-${hash}`;
}

export function releaseNameOf(app: App, { releaseName = '' }: HelmSettings): string {
  if (releaseName !== '') return releaseName;
  return app.releaseName ?? (app.name.includes('/') ? fromPath(app.name) : fromName(app.name));
}
