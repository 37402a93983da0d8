import { createHash } from 'node:crypto';
import type { App, HelmSettings } from '../app';

const LONGEST_RELEASE_NAME = 53;
const HASH_LENGTH = 6;

/** Whole words of at most 13 characters in all, since charts and operators add to the name. */
const LAST_WORDS = /(?:^|-)([a-z].{0,12})$/;

function fromName(name: string): string {
  const made = name
    .toLowerCase()
    .replace(/[^a-z\d.]+/g, '-')
    .slice(-LONGEST_RELEASE_NAME);
  return made.replace(/-*\.[.-]*/g, '.').replace(/^[.-]+|[.-]+$/g, '') || 'release';
}

/**
 * A name that is cut, or is no RFC 1035 label, would be the cause of findings although nobody installs under it.
 * Any other stays whole, since other apps may refer to it. The hash keeps two apps apart whose paths end alike.
 */
function fromPath(path: string): string {
  const whole = fromName(path);
  if (path.length <= LONGEST_RELEASE_NAME && /^[a-z][^.]*$/.test(whole)) return whole;
  const [, end = 'release'] = LAST_WORDS.exec(whole.replaceAll('.', '-')) ?? [];
  const hash = createHash('sha256').update(path).digest('hex').slice(0, HASH_LENGTH);
  return `${end}-${hash}`;
}

export interface ReleaseName {
  readonly name: string;
  /** Nobody chose it, so the chart may well be installed under another. */
  readonly isAssumed: boolean;
}

export function releaseNameOf(app: App, { releaseName = '' }: HelmSettings): ReleaseName {
  const given = releaseName === '' ? app.releaseName : releaseName;
  if (given !== undefined) return { name: given, isAssumed: false };
  if (app.name.includes('/')) return { name: fromPath(app.name), isAssumed: true };
  return { name: fromName(app.name), isAssumed: app.isNamedByPath === true };
}
